precision highp float;

uniform mat4 turn;
uniform mat4 projection;
uniform vec3 eye;
// Half the view's size, in points; and the size of a pixel, in points.
uniform vec2 half_size;
uniform float pixel;
uniform float ceiling;
uniform float z_scale;
// 1 for the map, and 0 for what is drawn over it.
uniform float is_scenery;

bool is_3d() {
    return projection[3][3] == 0.0;
}

vec3 to_view(vec3 place) {
    return mat3(turn) * (vec3(place.xy, place.z * z_scale) - eye);
}

// Nearer the eye but at the same spot of the window, so that it wins over the ground that it lies on.
vec3 lifted(vec3 view, float metres) {
    return is_3d() ? view * max(0.997 - metres / length(view), 0.5) : view + vec3(0.0, 0.0, metres);
}

#ifdef VERTEX
// The corner of an instanced quad, from -1 to 1.
vec2 quad_corner() {
    return vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
}
#else
out vec4 fragment;
#endif
