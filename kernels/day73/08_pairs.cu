// Step 8: two blocks whose tiles lie one above the other need the same boxes of b. So each fetches
// half of them, and multicasts them to both. The kernel is step 7's, in clusters of two.
// Traffic: two reads for every 256 multiplications.
#include "../common/cluster.cuh"
#include "../day73/07_persistent.cu"

namespace warp_groups {

// ANCHOR: multicast
struct Multicast {
    static constexpr int BLOCKS = 2;
    __device__ static void sync() { cluster_sync(); }

    // Either producer writes into both blocks, so both must hear that this warp is done.
    __device__ static void release(Barrier& empty) {
        if (threadIdx.x % WARP < BLOCKS) empty.arrive_in(threadIdx.x % WARP);
    }

    __device__ static void load_b(Box* to, const TensorMap& b, Place place, Barrier& full) {
        load_box_for_both(to, b, place, full);
    }
};
// ANCHOR_END: multicast

}  // namespace warp_groups
