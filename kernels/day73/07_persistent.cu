// Step 7: keep the tensor cores busy between tiles. A block stays and takes one tile after another,
// so the producer is filling the ring for the next while the TMA stores the last.
// Traffic: as in step 6.
#include "../day73/pipeline.cuh"

namespace warp_groups {

// ANCHOR: outbox
// A warp's way out for its 16 rows of c: two boxes, of which it fills one while the other leaves.
struct Outbox {
    Swizzled<16> boxes[2];

    template <typename Out, typename Sums>
    __device__ void send(const Sums& thread_tile, const TensorMap& c, bool adds, int& sent) {
        constexpr int IN_VEC = MAX_VEC<Out>, PER_BOX = 8 * IN_VEC / Sums::LANES;
        const int lane = threadIdx.x % WARP;
#pragma unroll
        for (int first = 0; first < Sums::COLUMNS; first += PER_BOX) {
            auto& box = boxes[sent++ % 2];
            if (lane == 0) wait_for_boxes_but<1>();  // cp.async.bulk.wait_group.read
            __syncwarp();                            // the box has been emptied
            for (int i = 0; i < 2; ++i)
                for (int j = 0; j < PER_BOX; j += 2) {
                    const int column = Sums::offset(j) + lane % 4 * 2;
                    Out* vec = reinterpret_cast<Out*>(&box.at(8 * i + lane / 4, column / IN_VEC));
                    const float* pair = &thread_tile.sums[i].item[first + j];
                    store_vec(vec + column % IN_VEC, Vec<2>{pair[0], pair[1]});
                }
            publish_writes();  // fence.proxy.async
            __syncwarp();      // and filled
            const Place place{int(thread_tile.column(first)), int(thread_tile.top)};
            // cp.reduce.async.bulk.tensor or cp.async.bulk.tensor
            if (lane == 0) adds ? add_box(&box, c, place) : store_box(&box, c, place);
        }
    }
};
// ANCHOR_END: outbox

template <int WIDTH, int ROWS>
struct Shared {
    Outbox outboxes[CONSUMERS / WARP];
    Ring<WIDTH, ROWS> ring;
};

// ANCHOR: kernel
// The TMA stores c if it is BOXED, for which its rows must be whole vectors. Cluster is Alone.
template <typename A, typename B, typename Out, typename Epilogue, int WIDTH, int ROWS,
          typename Cluster, bool BOXED>
__global__ void __launch_bounds__(THREADS, 1)
    persistent(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b,
               const __grid_constant__ TensorMap boxes_of_c, Output<Out> c, Sizes size,
               Epilogue epilogue) {
    extern __shared__ Box memory[];
    auto& shared = *reinterpret_cast<Shared<WIDTH, ROWS>*>(memory);
    Pipeline<A, B, WIDTH, ROWS, Cluster> pipeline(shared.ring, size);  // step 6's two loops
    const TileOrder<HEIGHT, WIDTH> order(size);
    // A grid-stride loop over the tiles, which the producer and the consumers each go through.
    const auto for_each_tile = [&](auto work) {
        for (u32 tile = blockIdx.x; tile < order.count(); tile += gridDim.x) {
            const auto corner = order.corner(tile);
            work(corner.top, corner.left);
        }
    };

    if (threadIdx.x >= CONSUMERS) {
        shrink_to<40>();  // setmaxnreg.dec: the producer gives up registers
        // Blocks that keep in step all send their sums at once, and in f32 those have to queue.
        if (sizeof(Out) == 4 && order.count() > 32 * gridDim.x) __nanosleep(160 * blockIdx.x);
        if (threadIdx.x == CONSUMERS)
            for_each_tile([&](i64 top, i64 left) { pipeline.produce(a, b, top, left); });
    } else {
        grow_to<232>();  // setmaxnreg.inc: and the consumers take them
        Outbox& outbox = shared.outboxes[threadIdx.x / WARP];
        int sent = 0;
        for_each_tile([&](i64 top, i64 left) {
            auto thread_tile = pipeline.consume(top, left);
            epilogue(thread_tile, size);
            if constexpr (BOXED) outbox.send<Out>(thread_tile, boxes_of_c, c.adds, sent);
            if constexpr (!BOXED && Epilogue::STORES) c.store(thread_tile, size);
        });
        wait_for_boxes_but<0>();  // shared memory must outlast the stores
    }
    __syncthreads();  // the block leaves as one, as a cluster must in step 8
}
// ANCHOR_END: kernel

}  // namespace warp_groups
