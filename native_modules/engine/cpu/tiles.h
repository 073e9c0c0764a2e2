// An easier way to supply nn8_dot and nn8_slide: tiles.c makes both from the functions here.
//
// A vector is what meets every lane of a panel: a channel's weights, or a window. A few are staged
// side by side, so that a tile, which keeps their sums for a group of lanes in registers, reads them
// all through one pointer.

#ifndef NN8_TILES_H
#define NN8_TILES_H

#include "cpu.h"

#ifndef NN8_TILE_VECTORS
#define NN8_TILE_VECTORS 1
#endif

// The words that a staged quad takes.
#ifdef NN8_OWN_STAGE
#define NN8_STAGED_WORDS 2
#else
#define NN8_STAGED_WORDS 1
#endif

#ifndef __ASSEMBLER__

// A row of `staged` has a quad from each of NN8_TILE_VECTORS vectors. Fill `quads` rows from that
// many vectors `step` apart. Their words, XORed with `flip`, are quads.
void nn8_stage(nn8_word *staged, const uint8_t *from, int32_t step, int32_t quads, uint32_t flip);

// For each of `groups` groups of lanes, and each staged vector: the sum at lane * lane_step +
// vector * vector_step = lane . vector, plus what it held if `add` is set. Only lanes that are
// adjacent are added to.
typedef struct {
    nn8_int *sums;
    int32_t lane_step, vector_step, add;
    const nn8_word *panel;
    int32_t group_step, groups;
    const nn8_word *staged;
    int32_t quads;
} nn8_tile_job;
void nn8_tile(const nn8_tile_job *job);       // Needed if NN8_TILE_VECTORS is more than 1.
void nn8_thin_tile(const nn8_tile_job *job);  // For the first vector alone.

#endif
#endif
