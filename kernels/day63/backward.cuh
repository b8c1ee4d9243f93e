// The backward Pass over tiles, in either layout. Day 63 explains it in step 11.
#pragma once
#include "../common/overlap.cuh"
#include "../day63/forward.cuh"

// With dz the gradient that arrives, which is dy: the sums of dz and of dz * normal.
struct Sums {
    float dz, dz_normal;
    __device__ static Sums empty() { return {0, 0}; }
};
__device__ Sums combine(Sums a, Sums b) {
    return {a.dz + b.dz, a.dz_normal + b.dz_normal};
}

template <typename T, typename W>
struct Backward {
    using Partial = Sums;
    const T* inputs[2];  // x and dy
    const W *weight, *bias;
    T* output;  // dx
    const float *mean, *rstd;

    struct Channel {
        float mean, rstd, weight, bias;  // only step 13 needs the bias
        Sums average;                    // over its group
    };
    __device__ Channel open(i64 channel, i64 group) const {
        return {mean[group], rstd[group], parameter(weight, channel, 1),
                parameter(bias, channel, 0)};
    }

    template <int WIDTH, int N>
    __device__ static void accumulate(Sums (&mine)[WIDTH], const Channel (&channels)[WIDTH],
                                      const Vec<N> (&vecs)[2]) {
        const auto& [x, dz] = vecs;
        for (int i = 0; i < N; ++i) {
            const Channel& channel = channels[i % WIDTH];
            const float normal = (x.item[i] - channel.mean) * channel.rstd;
            mine[i % WIDTH] = combine(mine[i % WIDTH], {dz.item[i], dz.item[i] * normal});
        }
    }

    __device__ Sums weigh(Sums sums, i64 channel) const {
        const float factor = parameter(weight, channel, 1);
        return {factor * sums.dz, factor * sums.dz_normal};
    }
    __device__ Sums weigh(Sums sums, const Channel& channel) const {
        return {channel.weight * sums.dz, channel.weight * sums.dz_normal};
    }
    __device__ void save(Sums, i64) const {}

    __device__ void close(Channel& channel, Sums whole, float size) const {
        const float each = fast_reciprocal(size);
        channel.average = {whole.dz * each, whole.dz_normal * each};
    }

    template <int WIDTH, int N>
    __device__ static Vec<N> finish(const Channel (&channels)[WIDTH], const Vec<N> (&vecs)[2]) {
        const auto& [x, dz] = vecs;
        Vec<N> dx;
        for (int i = 0; i < N; ++i) {
            const Channel& channel = channels[i % WIDTH];
            const float normal = (x.item[i] - channel.mean) * channel.rstd;
            const float shared = channel.average.dz + normal * channel.average.dz_normal;
            dx.item[i] = channel.rstd * (channel.weight * dz.item[i] - shared);
        }
        return dx;
    }
};

// Adds up what every tile has posted. A block takes as many CHANNELS as fill a sector, and its
// threads share the rows. Either output may be null.
template <int THREADS, int CHANNELS>
__global__ void parameter_gradients(const Sums* of_tile, float* dweight, float* dbias, i64 rows,
                                    i64 channels) {
    constexpr int LANES = THREADS / CHANNELS;
    __shared__ Sums of_thread[CHANNELS][LANES], of_channel[CHANNELS];
    const int column = threadIdx.x % CHANNELS, lane = threadIdx.x / CHANNELS;
    const i64 channel = i64(blockIdx.x) * CHANNELS + column;
    const bool exists = channel < channels;
    wait_for_kernel_before();  // it is launched early, to save the gap between two launches
    const auto entry = [=](i64 row) { return of_tile[row * channels + channel]; };
    of_thread[column][lane] = combine_every<8, Sums, i64>(LANES, lane, exists ? rows : 0, entry);
    reduce_many<THREADS, CHANNELS>(of_channel, LANES, [](int c, int k) { return of_thread[c][k]; });
    if (exists && lane == 0 && dweight) dweight[channel] = of_channel[column].dz_normal;
    if (exists && lane == 0 && dbias) dbias[channel] = of_channel[column].dz;
}
