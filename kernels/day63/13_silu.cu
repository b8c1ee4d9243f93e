// Step 13: apply SiLU before storing, so that the normalised values never go to memory.
// Threads own what they did. The backward pass works z out again from x, and so saves nothing more.
// Traffic: unchanged, where a kernel of its own would add two passes forward and three backward.
#include "../day63/12_channels_last.cu"

// ANCHOR: silu
struct Silu {
    // Far below 0 the divisor is infinite, and the answer rightly 0.
    __device__ static float sigmoid(float z) { return fast_reciprocal(1 + fast_exp(-z)); }

    __device__ static float value(float z) { return z * sigmoid(z); }
    __device__ static float slope(float z) {
        const float s = sigmoid(z);
        return s + s * (z - z * s);
    }
};
// ANCHOR_END: silu
