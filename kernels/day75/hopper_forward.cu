// Step 6 with persistent blocks, each of which takes one tile of queries after another. The
// pipeline never drains: the first dots of one tile of queries go with the last mix of the one
// before, and the producer is a tile ahead.
#include "../day75/causal.cuh"
#include "../day75/group_products.cuh"
#include "../day75/online_softmax.cuh"
#include "../day75/outbox.cuh"

constexpr int QUERIES = 128, CONSUMERS = 2 * WARP_GROUP, THREADS = CONSUMERS + WARP_GROUP;

template <int WIDTH, int KEYS>
struct Shared {
    Ring<Tile<QUERIES, WIDTH>, WIDTH <= 128 ? 2 : 1> q;
    Ring<Tile<KEYS, WIDTH>> k, v;
    Outbox outboxes[CONSUMERS / WARP];
};

// A tile of queries, and the end of the keys that it sees.
struct Work {
    Corner queries;
    Mask mask;
    int end;
};

// ANCHOR: schedule
// Step 4's order, for blocks that deal the tiles out among themselves. Every other round is dealt
// backwards, so that a long tile and a short one even out. That needs lengths which change
// gradually, so the sections of heads that go `together` run up and down in turn.
struct Schedule {
    const Problem& problem;
    u32 together, all_heads = problem.batch * problem.heads;
    u32 tiles = (problem.queries + QUERIES - 1) / QUERIES;

    __device__ u32 number(u32 round) const {
        return round * gridDim.x + (round % 2 ? gridDim.x - 1 - blockIdx.x : blockIdx.x);
    }

    __device__ bool has(u32 round) const { return number(round) < all_heads * tiles; }

    __device__ Work operator[](u32 round) const {
        const u32 from_end = all_heads * tiles - 1 - number(round);
        const u32 section = from_end / (tiles * together), first = section * together;
        const u32 within = from_end - first * tiles, count = min(together, all_heads - first);
        const u32 head = first + within % count, place = within / count;
        const int sample = head / problem.heads;
        const int top = (section % 2 ? tiles - 1 - place : place) * QUERIES;
        const Mask mask = problem.mask(sample);
        return {{sample, int(head % problem.heads), top}, mask, mask.seen_by(top + QUERIES - 1)};
    }
};
// ANCHOR_END: schedule

// Queries that see no key get one tile all the same, which lies before key 0.
template <int WIDTH, int KEYS>
__device__ void produce_all(Shared<WIDTH, KEYS>& shared, const HeadsMap& q, const HeadsMap& k,
                            const HeadsMap& v, const Schedule& schedule) {
    Corner values;  // a tile behind the keys, as the consumers are
    u32 turn = 0;
    for (u32 round = 0; schedule.has(round); ++round) {
        const Work work = schedule[round];
        Corner keys = {work.queries.sample, work.queries.head / schedule.problem.group(), work.end};
        produce(shared.q, round, q, work.queries);
        do {
            keys.top -= KEYS;
            produce(shared.k, turn, k, keys);
            if (turn > 0) produce(shared.v, turn - 1, v, values);
            values = keys, ++turn;
        } while (keys.top > 0);
    }
    produce(shared.v, turn - 1, v, values);
}

// A warp, whose queries are from `row` on in each tile.
template <typename T, int WIDTH, int KEYS>
struct Consumer {
    Shared<WIDTH, KEYS>& shared;
    const Problem& problem;
    int row;
    u32 round = 0, turn = 0;  // of the rings of queries, and of keys
    OnlineSoftmax softmax;
    Accumulator<WIDTH> mix = {};
    Accumulator<KEYS> dots;
    Rounded<KEYS> weights;

    // Weighs the keys from `first` on. With MIXES, it mixes the tile before them meanwhile.
    template <bool MIXES>
    __device__ void weigh(const Work& work, int first) {
        start_dots<T>(dots, shared.q.stage(round), row / 64 * 64, shared.k.wait_for(turn));
        if (MIXES) start_mix<T>(mix, weights, shared.v.wait_for(turn - 1));
        if (MIXES) wait_for_products_but_one(), pin(dots);
        if (!MIXES) wait_for_products(dots.item[0], dots.item[1]);
        shared.k.release(turn);
        if (first <= 0) shared.q.release(round);

        hide(dots, work.mask, work.queries.top + row, first);
        softmax.weigh(dots, problem.scale * LOG2_E);
        if (MIXES) finish_mix();
        weights = rounded<T>(dots);
        ++turn;
    }

    __device__ void finish_mix() {
        wait_for_products(mix.item[0], mix.item[1]);
        shared.v.release(turn - 1);
    }

    template <typename Out>
    __device__ void store(Corner queries, const OnlineSoftmax& done, Heads<Out> out, float* lse) {
        queries.top += row;
        float factor[2];
#pragma unroll
        for (int i = 0; i < 2; ++i) {
            const auto result = done.finish(i);
            const int query = queries.top + row_of(i);
            if (threadIdx.x % 4 == 0 && query < problem.queries)
                lse[problem.row(queries.sample, queries.head, query)] = result.lse;
            factor[i] = result.factor;
        }
        shared.outboxes[row / 16].send(out, queries, problem.queries, problem.width, mix, factor);
        mix = {};
    }

    // ANCHOR: consume
    template <typename Out>
    __device__ void consume_all(const Schedule& schedule, Heads<Out> out, float* lse) {
        Work work = schedule[0];
        shared.q.wait_for(0);
        weigh<false>(work, work.end - KEYS);
        while (true) {
            for (int end = work.end - KEYS; end > 0; end -= KEYS) {
                weigh<true>(work, end - KEYS);
                softmax.correct(mix);
            }
            if (!schedule.has(++round)) break;

            const Work next = schedule[round];
            const OnlineSoftmax done = softmax;
            softmax = {};
            shared.q.wait_for(round);
            weigh<true>(next, next.end - KEYS);
            store(work.queries, done, out, lse);
            work = next;
        }
        start_mix<T>(mix, weights, shared.v.wait_for(turn - 1));
        finish_mix();
        store(work.queries, softmax, out, lse);
    }
    // ANCHOR_END: consume
};

// There are no more blocks than tiles of queries.
template <typename T, int WIDTH, int KEYS, typename Out = T>
__global__ void __launch_bounds__(THREADS, 1)
    attention(const __grid_constant__ HeadsMap q, const __grid_constant__ HeadsMap k,
              const __grid_constant__ HeadsMap v, Heads<Out> out, float* lse, Problem problem,
              u32 together) {
    extern __shared__ Box memory[];
    auto& shared = *reinterpret_cast<Shared<WIDTH, KEYS>*>(memory);
    if (threadIdx.x == 0)
        shared.q.init(CONSUMERS), shared.k.init(CONSUMERS), shared.v.init(CONSUMERS);
    const Schedule schedule = {problem, together};
    __syncthreads();  // the mbarriers exist

    if (threadIdx.x >= CONSUMERS) {
        shrink_to<40>();
        if (threadIdx.x == CONSUMERS) produce_all(shared, q, k, v, schedule);
    } else {
        grow_to<232>();
        // The shuffle tells the compiler that all lanes agree.
        const int row = __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0) * 16;
        Consumer<T, WIDTH, KEYS>{shared, problem, row}.consume_all(schedule, out, lse);
    }
}
