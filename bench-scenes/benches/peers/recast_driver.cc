// Bakes a level that the benchmark sends with Recast, as one mesh, and finds paths with Detour.
//
// Input: "cell_size cell_height radius height climb slope", the number of triangles and their
// corners, then any number of requests. Points have z up, as in Throng.
//   b                         is answered with "seconds area polygons" of a new bake
//   q COUNT REPEATS POINTS... with the seconds per query, then each length seen from above or -1

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "DetourNavMesh.h"
#include "DetourNavMeshBuilder.h"
#include "DetourNavMeshQuery.h"
#include "Recast.h"

namespace {

using Clock = std::chrono::steady_clock;
const int kLongestPath = 2048;
const int kSearchNodes = 8192;

struct Settings {
  float cellSize, cellHeight, radius, height, climb, slope;
};

void require(bool holds, const char *what) {
  if (holds) return;
  std::fprintf(stderr, "Recast driver: cannot %s\n", what);
  std::exit(1);
}

double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Recast has y up.
std::vector<float> readPoints(std::size_t count) {
  std::vector<float> points;
  for (std::size_t point = 0; point < count; ++point) {
    float x, y, z;
    require(std::scanf("%f %f %f", &x, &y, &z) == 3, "read a point");
    points.insert(points.end(), {x, z, -y});
  }
  return points;
}

void voxelise(rcContext &context, const Settings &settings, const std::vector<float> &corners,
              rcCompactHeightfield &open) {
  const int count = static_cast<int>(corners.size() / 3);
  // As in Throng, a length of a whole number of cells is not rounded to the next.
  const int headroom = static_cast<int>(std::ceil(settings.height / settings.cellHeight - 1e-3F));
  const int climb = static_cast<int>(settings.climb / settings.cellHeight + 1e-3F);
  const int erosion = static_cast<int>(std::ceil(settings.radius / settings.cellSize - 1e-3F));
  float low[3], high[3];
  int width, depth;
  rcCalcBounds(corners.data(), count, low, high);
  rcCalcGridSize(low, high, settings.cellSize, &width, &depth);
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  std::vector<unsigned char> areas(count / 3);
  rcMarkWalkableTriangles(&context, settings.slope, corners.data(), count, indices.data(),
                          count / 3, areas.data());
  rcHeightfield *solid = rcAllocHeightfield();
  require(rcCreateHeightfield(&context, *solid, width, depth, low, high, settings.cellSize,
                              settings.cellHeight) &&
              rcRasterizeTriangles(&context, corners.data(), areas.data(), count / 3, *solid, climb),
          "voxelise");
  rcFilterLowHangingWalkableObstacles(&context, climb, *solid);
  rcFilterLedgeSpans(&context, headroom, climb, *solid);
  rcFilterWalkableLowHeightSpans(&context, headroom, *solid);
  require(rcBuildCompactHeightfield(&context, headroom, climb, *solid, open) &&
              rcErodeWalkableArea(&context, erosion, open),
          "erode");
  rcFreeHeightField(solid);
}

double planArea(const rcPolyMesh &mesh) {
  long twice = 0;
  for (int polygon = 0; polygon < mesh.npolys; ++polygon) {
    const unsigned short *corners = mesh.polys + polygon * 2 * mesh.nvp;
    const unsigned short *a = mesh.verts + 3 * corners[0];
    for (int at = 2; at < mesh.nvp && corners[at] != RC_MESH_NULL_IDX; ++at) {
      const unsigned short *b = mesh.verts + 3 * corners[at - 1], *c = mesh.verts + 3 * corners[at];
      twice += (c[0] - a[0]) * (b[2] - a[2]) - (b[0] - a[0]) * (c[2] - a[2]);
    }
  }
  return 0.5 * static_cast<double>(twice) * mesh.cs * mesh.cs;
}

dtNavMesh *toDetour(const Settings &settings, rcPolyMesh &mesh, const rcPolyMeshDetail &detail) {
  for (int polygon = 0; polygon < mesh.npolys; ++polygon) mesh.flags[polygon] = 1;
  dtNavMeshCreateParams tile{};
  tile.verts = mesh.verts;
  tile.vertCount = mesh.nverts;
  tile.polys = mesh.polys;
  tile.polyAreas = mesh.areas;
  tile.polyFlags = mesh.flags;
  tile.polyCount = mesh.npolys;
  tile.nvp = mesh.nvp;
  tile.detailMeshes = detail.meshes;
  tile.detailVerts = detail.verts;
  tile.detailVertsCount = detail.nverts;
  tile.detailTris = detail.tris;
  tile.detailTriCount = detail.ntris;
  tile.walkableHeight = settings.height;
  tile.walkableRadius = settings.radius;
  tile.walkableClimb = settings.climb;
  rcVcopy(tile.bmin, mesh.bmin);
  rcVcopy(tile.bmax, mesh.bmax);
  tile.cs = mesh.cs;
  tile.ch = mesh.ch;
  tile.buildBvTree = true;
  unsigned char *data = nullptr;
  int size = 0;
  dtNavMesh *navigation = dtAllocNavMesh();
  require(dtCreateNavMeshData(&tile, &data, &size) &&
              dtStatusSucceed(navigation->init(data, size, DT_TILE_FREE_DATA)),
          "build the Detour mesh");
  return navigation;
}

// The steps and constants of RecastDemo's solo mesh, with Throng's tolerance for the relief.
dtNavMesh *bake(const Settings &settings, const std::vector<float> &corners) {
  const auto start = Clock::now();
  rcContext context(false);
  rcCompactHeightfield *open = rcAllocCompactHeightfield();
  rcContourSet *contours = rcAllocContourSet();
  rcPolyMesh *mesh = rcAllocPolyMesh();
  rcPolyMeshDetail *detail = rcAllocPolyMeshDetail();
  voxelise(context, settings, corners, *open);
  const int longestEdge = static_cast<int>(12.0F / settings.cellSize);
  require(rcBuildDistanceField(&context, *open) && rcBuildRegions(&context, *open, 0, 64, 400) &&
              rcBuildContours(&context, *open, 1.3F, longestEdge, *contours) &&
              rcBuildPolyMesh(&context, *contours, DT_VERTS_PER_POLYGON, *mesh) &&
              rcBuildPolyMeshDetail(&context, *mesh, *open, 6.0F * settings.cellSize,
                                    1.5F * settings.cellHeight, *detail),
          "build polygons");
  dtNavMesh *navigation = toDetour(settings, *mesh, *detail);
  const double seconds = secondsSince(start);
  std::printf("%.9f %.3f %d", seconds, planArea(*mesh), mesh->npolys);
  rcFreeCompactHeightfield(open);
  rcFreeContourSet(contours);
  rcFreePolyMesh(mesh);
  rcFreePolyMeshDetail(detail);
  return navigation;
}

// `ends` holds the start and then the goal. Returns -1 unless the path reaches the goal.
double findLength(const dtNavMeshQuery &query, const dtQueryFilter &filter, const float *reach,
                  const float *ends) {
  static dtPolyRef corridor[kLongestPath];
  static float waypoints[3 * kLongestPath];
  dtPolyRef first = 0, last = 0;
  float start[3], goal[3];
  int polygons = 0, count = 0;
  query.findNearestPoly(ends, reach, &filter, &first, start);
  query.findNearestPoly(ends + 3, reach, &filter, &last, goal);
  if (first == 0 || last == 0) return -1.0;
  query.findPath(first, last, start, goal, &filter, corridor, &polygons, kLongestPath);
  if (polygons == 0 || corridor[polygons - 1] != last) return -1.0;
  const dtStatus status = query.findStraightPath(start, goal, corridor, polygons, waypoints,
                                                 nullptr, nullptr, &count, kLongestPath);
  if (status != DT_SUCCESS) return -1.0;
  double length = 0.0;
  for (const float *to = waypoints + 3; to < waypoints + 3 * count; to += 3) {
    const double across = to[0] - to[-3], along = to[2] - to[-1];
    length += std::sqrt(across * across + along * along);
  }
  return length;
}

void answerQueries(const Settings &settings, const dtNavMeshQuery &query) {
  std::size_t count = 0, repeats = 0;
  require(std::scanf("%zu %zu", &count, &repeats) == 2, "read a request");
  const std::vector<float> ends = readPoints(2 * count);
  const dtQueryFilter filter;
  // Far enough to make up for the difference between two meshes, and short of the next floor.
  const float reach[3] = {2.0F * settings.cellSize, settings.height / 2.0F,
                          2.0F * settings.cellSize};
  std::vector<double> lengths(count);
  const auto start = Clock::now();
  for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
    for (std::size_t pair = 0; pair < count; ++pair) {
      lengths[pair] = findLength(query, filter, reach, &ends[6 * pair]);
    }
  }
  std::printf("%.12f", secondsSince(start) / static_cast<double>(count * repeats));
  for (const double length : lengths) std::printf(" %.9g", length);
}

}  // namespace

int main() {
  Settings settings{};
  std::size_t triangles = 0;
  require(std::scanf("%f %f %f %f %f %f %zu", &settings.cellSize, &settings.cellHeight,
                     &settings.radius, &settings.height, &settings.climb, &settings.slope,
                     &triangles) == 7,
          "read the settings");
  const std::vector<float> corners = readPoints(3 * triangles);
  dtNavMesh *navigation = nullptr;
  dtNavMeshQuery query;
  for (char request = 0; std::scanf(" %c", &request) == 1;) {
    if (request == 'b') {
      dtFreeNavMesh(navigation);
      navigation = bake(settings, corners);
      require(dtStatusSucceed(query.init(navigation, kSearchNodes)), "prepare queries");
    } else {
      require(request == 'q' && navigation != nullptr, "answer before a bake");
      answerQueries(settings, query);
    }
    std::printf("\n");
    std::fflush(stdout);
  }
}
