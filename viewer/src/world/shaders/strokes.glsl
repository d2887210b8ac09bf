// Points from the line's middle times w, w, half its width, and its height.
PASSED vec4 spot;
PASSED vec4 tint;

#ifdef VERTEX
layout(location = 0) in vec3 from;
layout(location = 1) in vec3 to;
layout(location = 2) in float width;
layout(location = 3) in vec4 colour;

void main() {
    float metres = is_scenery > 0.0 ? 0.02 : 0.3;
    vec4 a = projection * vec4(lifted(to_view(from), metres), 1.0);
    vec4 b = projection * vec4(lifted(to_view(to), metres), 1.0);
    // An end behind the near plane is moved onto it.
    float a_ahead = a.z + a.w, b_ahead = b.z + b.w;
    if (a_ahead < 0.0 && b_ahead > 0.0) a = mix(a, b, a_ahead / (a_ahead - b_ahead));
    else if (b_ahead < 0.0 && a_ahead > 0.0) b = mix(b, a, b_ahead / (b_ahead - a_ahead));

    vec2 corner = quad_corner();
    vec2 way = normalize((b.xy / b.w - a.xy / a.w) * half_size + 1e-6);
    float aside = corner.y * (width + pixel) / 2.0;
    gl_Position = corner.x < 0.0 ? a : b;
    gl_Position.xy += vec2(-way.y, way.x) * aside / half_size * gl_Position.w;
    spot = vec4(aside * gl_Position.w, gl_Position.w, width / 2.0, corner.x < 0.0 ? from.z : to.z);
    tint = colour;
}
#else
void main() {
    if (spot.w > ceiling) discard;
    fragment = tint * clamp((spot.z - abs(spot.x / spot.y)) / pixel + 0.5, 0.0, 1.0);
}
#endif
