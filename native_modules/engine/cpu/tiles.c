// nn8_dot and nn8_slide, from a CPU's tiles.

#include "tiles.h"

#include "column.h"

#define VECTORS NN8_TILE_VECTORS
#define ROW_WORDS (VECTORS * NN8_STAGED_WORDS)
#define ROWS (ROW_WORDS > 4 ? 96 : 48)  // A CPU with wide rows has a large stack.

static inline void multiply(const nn8_tile_job *tile, int32_t vectors) {
    if (VECTORS > 1 && vectors > 1) {
        nn8_tile(tile);
    } else {
        nn8_thin_tile(tile);
    }
}

#ifndef NN8_OWN_DOT
void nn8_dot(const nn8_dot_job *job) {
    nn8_word staged[ROWS * ROW_WORDS];
    nn8_tile_job tile;
    tile.groups = (job->lanes + 3) >> 2, tile.group_step = 32 * job->quads;
    tile.lane_step = 4, tile.vector_step = 16 * tile.groups, tile.staged = staged;
    for (int32_t done = 0; done < job->quads; done += ROWS) {
        const uint8_t *weights = job->weights + 4 * done;
        tile.quads = nn8_min(ROWS, job->quads - done), tile.add = done;
        tile.panel = job->panel + 8 * done, tile.sums = job->sums;
        for (int32_t left = job->channels; left;) {
            int32_t vectors = left >= VECTORS ? VECTORS : 1;
            nn8_stage(staged, weights, vectors > 1 ? job->weight_step : 0, tile.quads, 0x80808080);
            multiply(&tile, vectors);
            tile.sums = NN8_AFTER(nn8_int, tile.sums, vectors * tile.vector_step);
            weights += vectors * job->weight_step, left -= vectors;
        }
    }
}
#endif

#ifndef NN8_OWN_SLIDE
void nn8_slide(const nn8_slide_job *job) {
    nn8_word column[NN8_MOST_NARROW_BYTES / 4], staged[ROWS * ROW_WORDS];
    nn8_copy_column(job, column);
    nn8_tile_job tile;
    tile.groups = (job->lanes + 3) >> 2, tile.group_step = 32 * job->quads;
    tile.lane_step = 4 * job->windows, tile.add = 0, tile.panel = job->panel, tile.quads = job->quads;
    int32_t advance = job->advance, most = 1 + (ROWS - job->quads) / advance;
    // Each vector slides down its own stretch of the column, so that windows share staged rows.
    for (int32_t first = 0; first < job->windows;) {
        int32_t left = job->windows - first, vectors = left >= VECTORS ? VECTORS : 1;
        int32_t stretch = nn8_min(left / vectors, most);
        nn8_stage(staged, (uint8_t *)(column + first * advance), vectors > 1 ? 4 * stretch * advance : 0,
                  (stretch - 1) * advance + job->quads, 0);
        tile.vector_step = 4 * stretch, tile.sums = job->sums + first, tile.staged = staged;
        for (int32_t i = 0; i < stretch; i++, tile.sums++, tile.staged += advance * ROW_WORDS) {
            multiply(&tile, vectors);
        }
        first += vectors * stretch;
    }
}
#endif
