// An upright capsule on a quad that faces the eye, which from above is a disc. Lengths are in its radii.

// From the middle of its head, and from there to the middle of its base.
PASSED vec2 spot;
flat PASSED vec2 trunk;
// The way that it faces, as the eye sees it.
flat PASSED vec3 gaze;
// Its radius in pixels, and whether it is selected.
flat PASSED vec2 look;
flat PASSED vec4 tint;

// The width of the ring round one that is selected, and of the gap before that; pixels.
const float RING = 1.5;

#ifdef VERTEX
layout(location = 0) in vec4 place_and_radius;
layout(location = 1) in vec4 facing_height_ring;
layout(location = 2) in vec4 colour;

void main() {
    vec3 place = place_and_radius.xyz;
    float radius = place_and_radius.w, height = facing_height_ring.z, ring = facing_height_ring.w;
    vec3 base = to_view(place + vec3(0.0, 0.0, min(radius, height)));
    vec3 head = to_view(place + vec3(0.0, 0.0, max(height - radius, 0.0)));
    vec2 depths = is_3d() ? max(-vec2(head.z, base.z), 1e-3) : vec2(1.0);
    float pixels_per_metre = projection[1][1] * half_size.y / pixel / depths.x;
    // Never so small that it vanishes from a wide view.
    float size = max(radius, 0.9 / pixels_per_metre);
    look = vec2(size * pixels_per_metre, ring);
    trunk = (base.xy * depths.x / depths.y - head.xy) / size;

    vec2 corner = quad_corner();
    vec2 along = length(trunk) > 1e-4 ? normalize(trunk) : vec2(0.0, -1.0);
    float reach = 1.0 + (1.0 + 2.0 * RING * ring) / look.x;
    bool is_base = corner.x > 0.0;
    spot = (is_base ? trunk : vec2(0.0)) + reach * (along * corner.x + vec2(-along.y, along.x) * corner.y);
    float widening = is_base ? depths.y / depths.x : 1.0;
    vec3 view = vec3((head.xy + spot * size) * widening, is_base ? base.z : head.z);
    // A figure that reaches beside the eye has no size in the window.
    bool is_hidden = place.z > ceiling || (is_3d() && min(depths.x, depths.y) < radius);
    gl_Position = is_hidden ? vec4(2.0, 2.0, 2.0, 1.0) : projection * vec4(lifted(view, size), 1.0);
    gaze = mat3(turn) * vec3(facing_height_ring.xy, 0.0);
    tint = colour;
}
#else
void main() {
    vec2 off = spot - trunk * clamp(dot(spot, trunk) / max(dot(trunk, trunk), 1e-6), 0.0, 1.0);
    float outside = (length(off) - 1.0) * look.x;
    float cover = clamp(0.5 - outside, 0.0, 1.0);
    float ring = look.y * clamp(0.5 + RING / 2.0 - abs(outside - 1.5 * RING), 0.0, 1.0);
    if (cover + ring < 0.05) discard;

    float detail = smoothstep(2.0, 5.0, look.x);
    vec3 normal = vec3(off, sqrt(max(1.0 - dot(off, off), 0.0)));
    float light = is_3d() ? 0.5 + 0.55 * max(dot(normal, vec3(-0.35, 0.5, 0.79)), 0.0) : 0.8 + 0.2 * normal.z;
    // A dark spot shows the way that it faces.
    float face = clamp((0.3 - distance(spot, 0.62 * gaze.xy)) * look.x + 0.5, 0.0, 1.0) * step(-0.3, gaze.z);
    vec3 body = tint.rgb * mix(1.0, light * (1.0 - 0.7 * face), detail);
    fragment = vec4(body, 1.0) * cover + vec4(ring) * (1.0 - cover);
}
#endif
