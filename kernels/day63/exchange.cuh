// How the blocks that hold a group's tiles agree on its result, with no counter and no fence.
// Day 63 explains it with `best`.
#pragma once
#include "../day63/tile.cuh"

// ANCHOR: post
// A partial result on its way to other blocks. Each word says for itself whether it has arrived, so
// nothing needs to be ordered. It is stored inverted, and 0 is a NaN that is never sent.
template <typename Partial>
struct alignas(u64) Post {
    static constexpr int WORDS = sizeof(Partial) / sizeof(float), PAIRS = (WORDS + 1) / 2;
    u32 words[2 * PAIRS];

    __device__ void send(const Partial& partial) {
        const float* numbers = reinterpret_cast<const float*>(&partial);
        for (int i = 0; i < WORDS; ++i)
            atomicExch(&words[i], max(~__float_as_uint(numbers[i]), 1u));
    }

    // Gives whether all of it has arrived.
    __device__ bool try_to_receive(Partial& partial) const {
        u64 pairs[PAIRS];
        for (int i = 0; i < PAIRS; ++i) pairs[i] = reinterpret_cast<const volatile u64*>(words)[i];
        bool is_whole = true;
        for (int i = 0; i < WORDS; ++i) {
            const u32 word = pairs[i / 2] >> i % 2 * 32;
            is_whole &= word != 0;
            reinterpret_cast<float*>(&partial)[i] = __uint_as_float(~word);
        }
        return is_whole;
    }
};
// ANCHOR_END: post

// One tile's part in that. The block is split into runs of RUN lanes, and each of its groups gets
// RUNS of them. The host allows for the shared arrays in `resident.rs`.
template <typename Me, typename Layout, typename Partial = typename Me::Partial>
struct Exchange {
    static constexpr int GROUPS = Me::TILE_GROUPS, THREADS = Me::THREADS, WIDTH = Me::WIDTH;
    static constexpr int RUN =
        power_of_two_within(THREADS / GROUPS < WARP ? THREADS / GROUPS : WARP);
    static constexpr int RUNS = THREADS / RUN / GROUPS;
    const Me& me;
    Post<Partial>* posts;  // [groups, parts], from the tile's first group on
    u32 parts;

    __device__ static u32 group() { return threadIdx.x / RUN % GROUPS; }
    __device__ static u32 run() { return threadIdx.x / RUN / GROUPS; }
    __device__ static u32 lane() { return threadIdx.x % RUN; }

    // Reduces what the threads have accumulated, and posts it as this part of each group.
    __device__ void send(u32 part) const {
        constexpr u32 CHANNELS = Me::TILE_CHANNELS / GROUPS, LANES = Me::LANES;
        // The most groups that a column reaches into. The odd length spreads columns over banks.
        constexpr int REACH = CHANNELS % WIDTH == 0 ? 1 : (WIDTH - 2) / CHANNELS + 2;
        __shared__ Partial of_thread[REACH][Me::TILE_CHANNELS / WIDTH][LANES | 1];
        Partial so_far;
        for (int c = 0; c < WIDTH && me.is_busy; ++c) {
            const Partial more = me.pass.weigh(me.mine[c], me.channels[c]);
            so_far = c > 0 && me.group_of(c) == me.group_of(c - 1) ? combine(so_far, more) : more;
            if (c == WIDTH - 1 || me.group_of(c + 1) != me.group_of(c))
                of_thread[me.group_of(c) - me.group_of(0)][Layout::column()][Layout::lane()] =
                    so_far;
        }
        __syncthreads();  // every thread's entries are written

        const u32 first = group() * CHANNELS / WIDTH;
        const u32 columns = ((group() + 1) * CHANNELS - 1) / WIDTH - first + 1;
        const auto entry = [&](u32 k) {
            const u32 column = first + k / LANES;
            return of_thread[group() - column * WIDTH / CHANNELS][column][k % LANES];
        };
        const u32 count = run() == 0 ? columns * LANES : 0;
        const Partial whole =
            warp_reduce<RUN>(combine_every<2, Partial>(RUN, lane(), count, entry));
        if (run() == 0 && lane() == 0) posts[group() * parts + part].send(whole);
    }

    // Waits for every part, and gives each group's result.
    __device__ const Partial* receive() const {
        __shared__ Partial of_run[GROUPS][RUNS], of_group[GROUPS];
        const Partial mine = warp_reduce<RUN>(receive_own_parts());
        if (run() < RUNS && lane() == 0) of_run[group()][run()] = mine;
        __syncthreads();  // every run's entry is written, and the threads' are read
        if constexpr (RUNS == 1) return of_run[0];
        reduce_many_once<THREADS, GROUPS>(of_group, RUNS,
                                          [](int g, int k) { return of_run[g][k]; });
        return of_group;
    }

    // All the threads look at once, at several parts each, so that they wait for one trip. A warp
    // goes round as one: lanes that leave a loop apart stay apart, and then shuffle slowly.
    __device__ Partial receive_own_parts() const {
        constexpr u32 STRIDE = RUNS * RUN, AT_ONCE = 4;
        Partial mine = Partial::empty();
        for (u32 first = 0; first < parts; first += AT_ONCE * STRIDE) {
            Partial some[AT_ONCE];
            const auto part = [&](u32 j) { return first + j * STRIDE + run() * RUN + lane(); };
            bool is_awaited[AT_ONCE];
            for (u32 j = 0; j < AT_ONCE; ++j)
                some[j] = Partial::empty(), is_awaited[j] = run() < RUNS && part(j) < parts;
            // What has come is not read again: that would crowd the L2 cache, and delay the rest.
            for (bool awaits = true; __any_sync(ALL_LANES, awaits);) {
                for (u32 j = 0; j < AT_ONCE; ++j)
                    if (is_awaited[j])
                        is_awaited[j] = !posts[group() * parts + part(j)].try_to_receive(some[j]);
                awaits = false;
                for (bool it : is_awaited) awaits |= it;
            }
            // The first is taken as it is: combining it with an empty one might round it.
            for (u32 j = 0; j < AT_ONCE; ++j)
                mine = first + j == 0 ? some[j] : combine(mine, some[j]);
        }
        return mine;
    }
};
