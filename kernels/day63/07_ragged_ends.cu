// Step 7: keep 16-byte access when channels and groups do not begin on 16-byte boundaries.
// A group's head and tail are peeled as a row's were on day 62. What is new is a vector that
// crosses into the next channel, which is normalised element by element.
// Traffic: one read and one write.
#include "../common/fragment.cuh"
#include "../common/thread_group.cuh"
#include "../day63/channels.cuh"

// ANCHOR: straddle
template <int N, typename W>
__device__ Vec<N> normalise_at(const Normaliser<W>& normalise, Vec<N> vec, u32 place,
                               Cursor<u32> at) {
    if (N == 1) return normalise(vec, place / at.pixels);  // peeled, so off the cursor's path
    if (at.pixel + N <= at.pixels) return normalise(vec, at.channel);
    for (int i = 0; i < N; ++i) {
        vec.item[i] = normalise(Vec<1>{vec.item[i]}, at.channel).item[0];
        if (++at.pixel == at.pixels) {
            at.pixel = 0;
            at.channel += 1;
        }
    }
    return vec;
}
// ANCHOR_END: straddle

// x and y must lie equally far past a 16-byte boundary.
template <typename T, typename W, typename ThreadGroup, int IN_REGISTERS, bool STAGED>
__global__ void __launch_bounds__(ThreadGroup::BLOCK, ThreadGroup::BLOCKS_TO_FIT)
    group_norm(const T* __restrict__ x, const W* __restrict__ weight, const W* __restrict__ bias,
               T* __restrict__ y, float* mean, float* rstd, int groups, i64 channels, i64 pixels,
               float eps, u32 all_groups) {
    const u32 group = ThreadGroup::number();
    const int size = group < all_groups ? channels * pixels : 0;
    const i64 start = group * i64(size);
    const auto partition =
        peeled_partition<MAX_VEC<T>, ThreadGroup::SIZE>(ThreadGroup::rank(), size, y + start);

    const T* inputs[] = {x};
    const auto fragment = load_fragment<IN_REGISTERS, STAGED>(inputs, start, partition);
    Cursor<u32> at(partition.first, partition.stride, pixels);
    ThreadGroup::assemble();

    Welford mine{};
    fragment.for_each([&](int, const auto& vecs) { mine = combine(mine, welford_of(vecs[0])); });

    const Normaliser normalise(ThreadGroup::reduce_once(mine), eps, weight, bias,
                               group % groups * channels);
    fragment.for_each([&](u32 i, const auto& vecs) {
        store_vec(y + start + i, normalise_at(normalise, vecs[0], i, at));
        at.advance();
    });

    if (ThreadGroup::rank() == 0 && group < all_groups) {
        mean[group] = normalise.mean;
        rstd[group] = normalise.rstd;
    }
}
