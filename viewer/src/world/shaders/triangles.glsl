PASSED vec3 world;
PASSED vec4 tint;

#ifdef VERTEX
layout(location = 0) in vec3 place;
layout(location = 1) in vec4 colour;

void main() {
    world = place;
    tint = colour;
    // From above, a flat map's walls are squashed and must still cover an overlay.
    vec3 view = is_scenery > 0.0 ? to_view(place) : lifted(to_view(place), is_3d() ? 0.2 : 0.01);
    gl_Position = projection * vec4(view, 1.0);
}
#else
// Faint lines a spacing apart, which show size and motion, and fade before they would crowd.
float ruling(float spacing) {
    vec2 cells = world.xy / spacing;
    vec2 per_pixel = max(fwidth(cells), 1e-6);
    vec2 pixels_off = abs(fract(cells + 0.5) - 0.5) / per_pixel;
    float line = max(1.0 - min(pixels_off.x, pixels_off.y), 0.0);
    return line * (1.0 - smoothstep(0.02, 0.08, max(per_pixel.x, per_pixel.y)));
}

void main() {
    vec3 normal = normalize(cross(dFdx(world), dFdy(world)));
    float lines = is_scenery * step(0.7, abs(normal.z)) * (0.02 * ruling(1.0) + 0.03 * ruling(10.0));
    if (world.z > ceiling) discard;
    fragment = vec4(tint.rgb + lines * tint.a, tint.a);
}
#endif
