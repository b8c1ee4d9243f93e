// Step 12: channels last, as a second Layout for the same passes and kernels.
// A thread owns one vector of N channels at every LANES-th pixel. It keeps a partial result for
// each of them, so it does not matter where in the vector one group ends and the next begins.
// Traffic: as with channels first, so long as a channel tile is whole sectors wide.
#include "../day63/11_backward.cu"

// ANCHOR: layout
template <typename Tiling>
struct ChannelsLast : Tiling {
    using Tiling::TILE_CHANNELS, Tiling::CHANNELS, Tiling::LANES, Tiling::N;
    static constexpr int WIDTH = N, COLUMNS = TILE_CHANNELS / N;
    static constexpr int THREADS_TO_FIT = 512;  // for N channels' numbers take many registers
    // Adjacent channel tiles share cache lines. Those should stay, and are best fetched in order.
    static constexpr Cache READ_ONCE = Cache::WriteBack;
    static constexpr int TILES_AHEAD = 128;

    // Neighbouring threads take neighbouring columns, because those are what memory has side by
    // side.
    __device__ static int column() { return threadIdx.x % COLUMNS; }
    __device__ static int lane() { return threadIdx.x / COLUMNS; }
    __device__ static int thread(int column, int lane) { return lane * COLUMNS + column; }

    __device__ static i64 place(i64 sample, i64 channel, i64 pixel, i64 pixels) {
        return (sample * pixels + pixel) * CHANNELS + channel;
    }

    __device__ static auto partition(int length, const void*) {
        // Places are quicker in 32 bits, which is enough unless the channels are beyond counting.
        if constexpr (CHANNELS < 1 << 14) {
            return Partition<N>{lane() * int(CHANNELS), LANES * CHANNELS, length * int(CHANNELS)};
        } else {
            return Partition<N, 0, i64>{lane() * CHANNELS, LANES * CHANNELS, length * CHANNELS};
        }
    }
};
// ANCHOR_END: layout
