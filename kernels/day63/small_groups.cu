// `best` for groups of a few vectors, as in [N, C] input, where a tile would be all overhead.
// LANES threads share a group, by vectors, and keep to those columns from sample to sample. So
// they load their parameters once, and add up the parameters' gradients in registers.
// Traffic: one read and one write, and two floats for each thread's columns.
#include "../common/thread_group.cuh"
#include "../day63/silu.cuh"

// A sample is `groups` runs of `size` elements. A thread group keeps to one of them, in a
// grid-stride loop over the samples.
struct Runs {
    i64 samples, sample_stride;
    int groups, size;
};

// A thread's columns, and its way down the samples, AT_ONCE at a time so that their loads overlap.
template <int PIXELS, int N, int LANES, int AT_ONCE>
struct Columns {
    using Group = ThreadGroup<LANES, 1>;
    Runs runs;
    int group, first_sample, column;
    bool is_busy;
    float weight[N], bias[N];

    Columns() = default;

    // Those of the group's `vector`-th vector.
    template <typename Pass>
    __device__ Columns(const Pass& pass, Runs runs, int vector)
        : runs(runs), group(u32(Group::number()) % runs.groups),
          first_sample(u32(Group::number()) / runs.groups),
          is_busy(vector * N < runs.size && first_sample < runs.sample_stride) {
        column = group * runs.size + (is_busy ? vector * N : 0);
        for (int i = 0; i < N; ++i) {
            weight[i] = parameter(pass.weight, (column + i) / PIXELS, 1);
            bias[i] = parameter(pass.bias, (column + i) / PIXELS, 0);
        }
    }

    // The k-th sample of a round. Past the end it is the last, which is read and never written.
    struct Row {
        i64 group, place;
        bool is_mine;
    };
    __device__ Row row(i64 round, int k) const {
        const i64 wanted = (round * AT_ONCE + k) * runs.sample_stride + first_sample;
        const i64 sample = min(wanted, runs.samples - 1);
        return {sample * runs.groups + group, sample * (runs.groups * runs.size) + column,
                is_busy && wanted == sample};
    }
    __device__ bool has(i64 round) const {
        return round * AT_ONCE * runs.sample_stride < runs.samples;
    }
};

// A thread has VECTORS of the group's vectors. With several it shuffles less for each, and needs
// twice the registers.
template <typename Pass, bool SILU, int PIXELS, int N, int LANES, int AT_ONCE, int VECTORS,
          typename Me = Columns<PIXELS, N, LANES, AT_ONCE>>
__global__ void __launch_bounds__(Me::Group::BLOCK, (VECTORS > 1 ? 512 : 1024) / Me::Group::BLOCK)
    forward(Pass pass, Runs runs) {
    Me me[VECTORS];
    for (int v = 0; v < VECTORS; ++v) me[v] = Me(pass, runs, v * LANES + Me::Group::rank());
    for (i64 round = 0; me[0].has(round); ++round) {
        Vec<N> x[AT_ONCE][VECTORS];
        for (int k = 0; k < AT_ONCE; ++k)
            for (int v = 0; v < VECTORS; ++v)
                x[k][v] = load_vec<N>(pass.inputs[0] + me[v].row(round, k).place);
#pragma unroll
        for (int k = 0; k < AT_ONCE; ++k) {
            Welford mine = me[0].is_busy ? welford_of(x[k][0]) : Welford{};
            for (int v = 1; v < VECTORS; ++v)
                if (me[v].is_busy) mine = combine(mine, welford_of(x[k][v]));
            const Welford whole = Me::Group::reduce(mine);
            const float rstd = whole.rstd(pass.eps);
#pragma unroll
            for (int v = 0; v < VECTORS; ++v) {
                const auto row = me[v].row(round, k);
                Vec<N> y;
                for (int i = 0; i < N; ++i) {
                    const float z =
                        (x[k][v].item[i] - whole.mean) * (rstd * me[v].weight[i]) + me[v].bias[i];
                    y.item[i] = SILU ? z * sigmoid(z) : z;
                }
                if (row.is_mine) store_vec<Cache::WriteBack>(pass.output + row.place, y);
                if (row.is_mine && v == 0 && Me::Group::rank() == 0) pass.save(whole, row.group);
            }
        }
    }
}

// `of_tile` is [sample_stride, pixels, channels], or null.
template <typename Pass, bool SILU, int PIXELS, int N, int LANES, int AT_ONCE,
          typename Me = Columns<PIXELS, N, LANES, AT_ONCE>>
__global__ void __launch_bounds__(Me::Group::BLOCK, (Me::Group::BLOCKS_TO_FIT + 1) / 2)
    backward(Pass pass, Runs runs, Sums* of_tile) {
    const Me me(pass, runs, Me::Group::rank());
    const float each = 1.0f / runs.size;
    Sums of_column[N] = {};
    for (i64 round = 0; me.has(round); ++round) {
        Vec<N> vecs[AT_ONCE][2];
        float mean[AT_ONCE], rstd[AT_ONCE];
        for (int k = 0; k < AT_ONCE; ++k) {
            const auto row = me.row(round, k);
            load_vecs(vecs[k], pass.inputs, row.place);
            mean[k] = pass.mean[row.group], rstd[k] = pass.rstd[row.group];
        }
#pragma unroll
        for (int k = 0; k < AT_ONCE; ++k) {
            const auto row = me.row(round, k);
            auto [normal, dz] = vecs[k];
            Sums mine = Sums::empty();
            for (int i = 0; i < N; ++i) {
                normal.item[i] = (normal.item[i] - mean[k]) * rstd[k];
                if (SILU) dz.item[i] *= silu_slope(normal.item[i] * me.weight[i] + me.bias[i]);
                if (row.is_mine)
                    of_column[i] = combine(of_column[i], {dz.item[i], dz.item[i] * normal.item[i]});
                dz.item[i] *= me.weight[i];
                mine = combine(mine, {dz.item[i], dz.item[i] * normal.item[i]});
            }
            const Sums whole = Me::Group::reduce(me.is_busy ? mine : Sums::empty());
            Vec<N> dx;
            for (int i = 0; i < N; ++i) {
                const float shared = whole.dz * each + normal.item[i] * (whole.dz_normal * each);
                dx.item[i] = rstd[k] * (dz.item[i] - shared);
            }
            if (row.is_mine) store_vec<Cache::WriteBack>(pass.output + row.place, dx);
        }
    }
    if (!of_tile || !me.is_busy) return;
    const int channels = runs.groups * runs.size / PIXELS;
    for (int i = 0; i < N; ++i) {
        const i64 row = i64(me.first_sample) * PIXELS + (me.column + i) % PIXELS;
        of_tile[row * channels + (me.column + i) / PIXELS] = of_column[i];
    }
}
