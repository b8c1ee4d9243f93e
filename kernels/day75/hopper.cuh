// The forms of Hopper's instructions that attention needs beside day 73's. They need sm_90a. Day 75
// explains them in step 5.
#pragma once
#include "../day73/wgmma.cuh"
#include "../day75/fragments.cuh"

// An extern array of boxes gets their alignment only if something has instantiated them by then.
static_assert(alignof(Box) == 1024);

#ifndef KERNEL_DAYS_SIMULATOR
// ANCHOR: load
// A tensor map with four axes. A box lies within one head, and is 0 wherever it overhangs that.
struct HeadsMap {
    TensorMap map;
};

__device__ inline void load_box_of_head(void* to, const HeadsMap& map, int sample, int head,
                                        int row, int column, Barrier& done) {
    asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3, %4, %5}], [%6];"
                 :
                 : "r"(in_shared(to)), "l"(&map), "r"(column), "r"(row), "r"(head), "r"(sample),
                   "r"(in_shared(&done))
                 : "memory");
}
// ANCHOR_END: load

// ANCHOR: instruction
#define FROM_REGISTERS_IN(TYPE, WIDTH, COUNT, A, B)                                                \
    asm volatile("{ .reg .pred adds; setp.eq.b32 adds, 0, 0;"                                      \
                 "wgmma.mma_async.sync.aligned.m64n" #WIDTH "k16.f32." TYPE "." TYPE               \
                 " {" NAMES_##COUNT "}, {" A "}, " B ", adds, 1, 1, 1; }"                          \
                 : SUMS_##COUNT                                                                    \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b))
// ANCHOR_END: instruction
#define FROM_REGISTERS(WIDTH, ...)                                                                 \
    if constexpr (4 * COLUMNS == WIDTH && BF16)                                                    \
        FROM_REGISTERS_IN("bf16", WIDTH, __VA_ARGS__);                                             \
    else if constexpr (4 * COLUMNS == WIDTH)                                                       \
    FROM_REGISTERS_IN("f16", WIDTH, __VA_ARGS__)

// As wgmma() with `adds` and b transposed, but a is fragments, as mma() takes them.
template <bool BF16, int COLUMNS>
__device__ void wgmma_from_registers(float (&upper)[COLUMNS], float (&lower)[COLUMNS],
                                     const u32 (&a)[4], u64 b) {
    FROM_REGISTERS(64, 32, "%32, %33, %34, %35", "%36");
    FROM_REGISTERS(128, 64, "%64, %65, %66, %67", "%68");
    FROM_REGISTERS(256, 128, "%128, %129, %130, %131", "%132");
}

// No instruction. The compiler may move neither a read nor a write of the register past it.
__device__ inline void pin_register(float& value) {
    asm volatile("" : "+f"(value) : : "memory");
}

__device__ inline void pin_register(u32& value) {
    asm volatile("" : "+r"(value) : : "memory");
}
#endif

// The compiler believes that a wgmma is over at once. These keep it from writing the operands
// after begin_products(), and from reading the sums before the wait.
template <int COLUMNS>
__device__ void pin(Accumulator<COLUMNS>& sums) {
    for (auto& row : sums.item)
        for (float& sum : row) pin_register(sum);
}

template <int COLUMNS>
__device__ void pin(Rounded<COLUMNS>& operand) {
    for (auto& step : operand.pairs)
        for (u32& pair : step) pin_register(pair);
}

// The matrix descriptor of an operand that begins at this vector, in a row that is a multiple of 8.
template <int ROWS, int WIDTH>
__device__ u64 describe(const Tile<ROWS, WIDTH>& tile, int row, int vec) {
    constexpr u64 TO_NEXT_BOX = sizeof(Swizzled<ROWS>), TO_NEXT_EIGHT_ROWS = 1024, SWIZZLED = 1;
    const u32 start = (in_shared(&tile) & 0x3ffff) / 16 + (vec / 8 * ROWS + row) * 8 + vec % 8;
    return start | TO_NEXT_BOX / 16 << 16 | TO_NEXT_EIGHT_ROWS / 16 << 32 | SWIZZLED << 62;
}

template <int ROWS, int WIDTH>
__device__ void load_tile(Tile<ROWS, WIDTH>& tile, const HeadsMap& map, Corner corner,
                          Barrier& done) {
    for (int i = 0; i < WIDTH / 64; ++i)
        load_box_of_head(&tile.boxes[i], map, corner.sample, corner.head, corner.top, 64 * i, done);
}

// ANCHOR: ring
// Day 73's ring buffer. Tile number `turn` goes through stage turn % STAGES.
template <typename Stage, int STAGES = 2>
struct Ring {
    Stage stages[STAGES];
    Barrier full[STAGES], empty[STAGES];

    __device__ void init(int consumers) {
        for (int i = 0; i < STAGES; ++i) full[i].init(1), empty[i].init(consumers / WARP);
    }

    // The producer's side. load(stage, barrier) asks for so many bytes.
    template <typename Load>
    __device__ void fill(u32 turn, int bytes, Load load) {
        empty[turn % STAGES].wait_for(turn / STAGES - 1);
        full[turn % STAGES].arrive_and_expect(bytes);
        load(stage(turn), full[turn % STAGES]);
    }

    __device__ Stage& stage(u32 turn) { return stages[turn % STAGES]; }

    __device__ Stage& wait_for(u32 turn) {
        full[turn % STAGES].wait_for(turn / STAGES);
        return stage(turn);
    }

    __device__ void release(u32 turn) {
        if (threadIdx.x % WARP == 0) empty[turn % STAGES].arrive();
    }
};

template <typename Stage, int STAGES>
__device__ void produce(Ring<Stage, STAGES>& ring, int turn, const HeadsMap& map, Corner corner) {
    ring.fill(turn, sizeof(Stage),
              [&](Stage& to, Barrier& full) { load_tile(to, map, corner, full); });
}
// ANCHOR_END: ring
