// Step 6's producer and consumers, for tiles of any width, one after another, in clusters or not.
#pragma once
#include "../day73/product.cuh"
#include "../day73/wgmma.cuh"

namespace warp_groups {

constexpr int HEIGHT = 128, DEPTH = 64, CONSUMERS = 2 * WARP_GROUP;
constexpr int THREADS = CONSUMERS + WARP_GROUP;

// The TMA is slow to fill in zeros past an edge. So if all of a has fewer ROWS than a tile, only
// those are fetched. The products then read on into b, for rows of c that do not exist.
template <int WIDTH, int ROWS>
struct Ring {
    struct Stage {
        Swizzled<ROWS> a;
        Swizzled<WIDTH> b;
    };
    static_assert(ROWS + WIDTH >= (ROWS > 64 ? HEIGHT : 64));
    // It takes four to keep the tensor cores fed, whatever they leave for the rest.
    static constexpr int STAGES = WIDTH > 256 ? 4 : (192 << 10) / sizeof(Stage);
    Stage stages[STAGES];
    Barrier full[STAGES], empty[STAGES];
};

// A block that shares its stages with no other. Step 8 has the alternative.
struct Alone {
    static constexpr int BLOCKS = 1;
    __device__ static void sync() { __syncthreads(); }
    __device__ static void release(Barrier& empty) {
        if (threadIdx.x % WARP == 0) empty.arrive();
    }
    __device__ static void load_b(void* to, const TensorMap& b, Place place, Barrier& full) {
        load_box(to, b, place, full);
    }
};

// One thread's way round the ring.
template <typename A, typename B, int WIDTH, int ROWS, typename Cluster>
struct Pipeline {
    static constexpr int STAGES = Ring<WIDTH, ROWS>::STAGES;
    using Sums = ThreadTile<2, 8, WIDTH / 4, 2, 4>;
    Ring<WIDTH, ROWS>& ring;
    Sizes size;
    int rounds, stage = 0;
    u32 phase = 0;

    __device__ Pipeline(Ring<WIDTH, ROWS>& ring, Sizes size)
        : ring(ring), size(size), rounds((size.k + DEPTH - 1) / DEPTH) {
        if (threadIdx.x < STAGES) {
            ring.full[threadIdx.x].init(1);
            ring.empty[threadIdx.x].init(Cluster::BLOCKS * CONSUMERS / WARP);
        }
        Cluster::sync();  // the mbarriers exist
    }

    __device__ void advance() {
        if (++stage == STAGES) stage = 0, ++phase;
    }

    template <typename Operand>
    __device__ static Place place(int row, int k) {
        return Operand::TRANSPOSED ? Place{row, k} : Place{k, row};
    }

    // A tile that would hang over the last row of a moves up instead, by whole warps.
    __device__ static i64 first_row(i64 top, Sizes size) {
        return A::TRANSPOSED ? top : min(top, (size.m + 15) / 16 * 16 - ROWS);
    }

    // A warp that has then repeated the tile above is put past the edge, where nothing is stored.
    __device__ static void locate(Sums& c, i64 top, i64 left, int warp, Sizes size) {
        const int lane = threadIdx.x % WARP;
        const i64 row = first_row(top, size) + 16 * warp;
        c.top = (row < top ? size.m : row) + lane / 4, c.left = left + lane % 4 * 2;
    }

    // A box is 64 elements wide, which limits the rows that a transposed operand has in one.
    static constexpr int A_BOX = A::TRANSPOSED ? 64 : ROWS;
    static constexpr int B_BOX = B::TRANSPOSED ? 64 : WIDTH / Cluster::BLOCKS;

    __device__ void produce(const TensorMap& a, const TensorMap& b, int top, int left, int k = 0) {
        const int rank = blockIdx.x % Cluster::BLOCKS;
        top = first_row(top, size);
        for (int round = 0; round < rounds; ++round, k += DEPTH, advance()) {
            auto& to = ring.stages[stage];
            Barrier& full = ring.full[stage];
            ring.empty[stage].wait_for(phase - 1);
            full.arrive_and_expect(sizeof to);
            for (int row = 0; row < ROWS; row += A_BOX)
                load_box(to.a.vecs[row], a, place<A>(top + row, k), full);
            for (int row = rank * B_BOX; row < WIDTH; row += Cluster::BLOCKS * B_BOX)
                Cluster::load_b(to.b.vecs[row], b, place<B>(left + row, k), full);
        }
    }

    // One instruction takes up to 256 columns.
    __device__ static void multiply(Sums& c, u64 a, u64 b, bool adds) {
        constexpr int PARTS = WIDTH > 256 ? 2 : 1;
        using Part = float[Sums::COLUMNS / PARTS];
        for (int part = 0; part < PARTS; ++part, b += sizeof(Swizzled<WIDTH / PARTS>) / 16)
            wgmma<IS_BF16<typename A::Element>, A::TRANSPOSED, B::TRANSPOSED>(
                reinterpret_cast<Part*>(c.sums[0].item)[part],
                reinterpret_cast<Part*>(c.sums[1].item)[part], a, b, adds);
    }

    __device__ Sums consume(i64 top, i64 left) {
        // The shuffle tells the compiler that all lanes agree, so it works the addresses out once.
        const int warp = __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0);
        Sums c;
        locate(c, top, left, warp, size);
        int previous = 0;
        for (int round = 0; round < rounds; ++round, previous = stage, advance()) {
            const auto& from = ring.stages[stage];
            ring.full[stage].wait_for(phase);
            begin_products();
            for (int k_step = 0; k_step < DEPTH / 16; ++k_step) {
                const u64 a =
                    describe<A::TRANSPOSED>(from.a.vecs[ROWS > 64 ? warp / 4 * 64 : 0], k_step);
                const u64 b = describe<B::TRANSPOSED>(&from.b, k_step);
                multiply(c, a, b, round > 0 || k_step > 0);
            }
            commit_products();
            // This round's products stay under way, so the tensor cores never run dry.
            wait_for_products_but_one();
            if (round > 0) Cluster::release(ring.empty[previous]);
        }
        wait_for_products(c.sums[0].item, c.sums[1].item);
        Cluster::release(ring.empty[previous]);
        return c;
    }
};

}  // namespace warp_groups
