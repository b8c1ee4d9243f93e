// Walking through a group's channels, and normalising with each channel's weight and bias.
// Day 63 explains both in step 3.
#pragma once
#include "../day63/welford.cuh"

// ANCHOR: cursor
// Which channel and pixel a thread is at, as it strides through a group. It divides when it is
// made and never again.
template <typename Index>
struct Cursor {
    Index channel, pixel;
    Index pixels, channel_step, pixel_step;

    __device__ Cursor(Index start, Index stride, Index pixels)
        : channel(start / pixels), pixel(start % pixels), pixels(pixels),
          channel_step(stride / pixels), pixel_step(stride % pixels) {}

    __device__ void advance() {
        channel += channel_step;
        pixel += pixel_step;
        if (pixel >= pixels) {
            pixel -= pixels;
            channel += 1;
        }
    }
};
// ANCHOR_END: cursor

// Turns one group's x into y. Weight and bias may each be null.
template <typename W>
struct Normaliser {
    const W *weight, *bias;
    float mean, rstd;

    __device__ Normaliser(Welford group, float eps, const W* weight, const W* bias,
                          i64 first_channel)
        : weight(weight ? weight + first_channel : nullptr),
          bias(bias ? bias + first_channel : nullptr), mean(group.mean), rstd(group.rstd(eps)) {}

    // ANCHOR: normalise
    // `channel` counts from the group's first.
    template <int N, typename Index>
    __device__ Vec<N> operator()(Vec<N> vec, Index channel) const {
        const float scale = weight ? rstd * float(weight[channel]) : rstd;
        const float shift = bias ? float(bias[channel]) : 0.0f;
        // Folding the mean into the shift would save an instruction and cancel all over again.
        for (int i = 0; i < N; ++i) vec.item[i] = (vec.item[i] - mean) * scale + shift;
        return vec;
    }
    // ANCHOR_END: normalise
};
