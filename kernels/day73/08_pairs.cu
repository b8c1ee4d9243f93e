// Step 8: two blocks whose tiles lie one above the other need the same boxes of b. So each fetches
// half of them, and multicasts them to both. The kernel is step 7's, in clusters of two.
// Traffic: two reads for every 256 multiplications.
#include "../common/cluster.cuh"
#include "../day73/outbox.cuh"

namespace warp_groups {

// ANCHOR: multicast
// The Cluster, in place of step 7's Alone.
struct Multicast {
    static constexpr int BLOCKS = 2;
    __device__ static void sync() { cluster_sync(); }

    // Either producer writes into both blocks, so both must hear that this warp is done.
    __device__ static void release(Barrier& empty) {
        if (threadIdx.x % WARP < BLOCKS) empty.arrive_in(threadIdx.x % WARP);
    }

    // The producer of rank r calls it for boxes r, r + BLOCKS, ... of a stage. Each arrives in both
    // blocks, and counts towards `full` in both.
    __device__ static void load_b(void* to, const TensorMap& b, Place place, Barrier& full) {
        load_box_for_both(to, b, place, full);  // cp.async.bulk.tensor with .multicast::cluster
    }
};
// ANCHOR_END: multicast

// The TMA stores c if it is BOXED, for which its rows must be whole vectors.
template <typename A, typename B, typename Out, typename Epilogue, int WIDTH, int ROWS,
          typename Cluster, bool BOXED>
__global__ void __launch_bounds__(THREADS, 1)
    persistent(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b,
               const __grid_constant__ TensorMap boxes_of_c, Output<Out> c, Sizes size,
               Epilogue epilogue) {
    extern __shared__ Box memory[];
    auto& shared = *reinterpret_cast<Shared<WIDTH, ROWS>*>(memory);
    Pipeline<A, B, WIDTH, ROWS, Cluster> pipeline(shared.ring, size);  // step 6's two loops
    const TileOrder<Cluster::BLOCKS * HEIGHT, WIDTH> order(size);
    // A cluster takes a tile twice as high, and each of its blocks half of that.
    const auto for_each_tile = [&](auto work) {
        const u32 cluster = blockIdx.x / Cluster::BLOCKS, clusters = gridDim.x / Cluster::BLOCKS;
        for (u32 tile = cluster; tile < order.count(); tile += clusters) {
            const auto corner = order.corner(tile);
            work(corner.top + blockIdx.x % Cluster::BLOCKS * HEIGHT, corner.left);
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
        auto& outbox = shared.outboxes[threadIdx.x / WARP];
        int sent = 0;
        for_each_tile([&](i64 top, i64 left) {
            auto thread_tile = pipeline.consume(top, left);
            epilogue(thread_tile, size);
            if constexpr (BOXED) outbox.template send<Out>(thread_tile, boxes_of_c, c.adds, sent);
            if constexpr (!BOXED && Epilogue::STORES) c.store(thread_tile, size);
        });
        wait_for_boxes_but<0>();  // shared memory must outlast the stores
    }
    Cluster::sync();  // no block leaves while another may still arrive at its mbarriers
}

}  // namespace warp_groups
