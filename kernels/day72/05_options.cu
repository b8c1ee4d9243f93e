// Step 5: make each option a layer around the formula, which is not compiled unless it is on.
// The host names the layers, as in Capped<Smoothed<Options>>. Who owns what is as in step 4.
// Traffic: one read and one write.
#include "../day72/04_on_chip.cu"

// ANCHOR: options
struct Options : Plain {
    float smoothing, softcap, z_loss;
};

template <typename T, typename Formula, typename RowLoader>
__global__ void __launch_bounds__(RowLoader::BLOCK, RowLoader::BLOCKS_TO_FIT)
    with_options(Rows<const T> logits, Rows<T> dlogits, Batch batch, Formula formula) {
    one_row<RowLoader>(logits, dlogits, batch, formula);
}
// ANCHOR_END: options

// ANCHOR: smoothed
// A tally, with how many logits it covers and the sum of how far each lies below the maximum. The
// sum of the logits themselves would cancel against that maximum.
struct Spread : Tally {
    float count, below;
    __device__ static Spread empty() { return {Tally::empty(), 0, 0}; }

    __device__ float below_from(float top) const { return count ? below + count * (top - max) : 0; }
};

__device__ inline Spread combine(Spread a, Spread b) {
    const Tally both = combine(Tally(a), Tally(b));
    return {both, a.count + b.count, a.below_from(both.max) + b.below_from(both.max)};
}

template <typename Inner>
struct Smoothed : Inner {
    using Partial = Spread;

    template <int N>
    __device__ Spread accumulate(Spread before, const Vec<N>& z, u32 label) const {
        const Tally after = Inner::accumulate(before, z, label);
        float below = 0;
        for (float logit : z.item) below += after.max - logit;
        return {after, before.count + N, before.below_from(after.max) + below};
    }

    __device__ float loss(Spread row) const {
        const float of_all = row.log_sum() + row.below / row.count;
        if (this->smoothing == 1) return of_all;  // even if the label's own loss is infinite
        return (1 - this->smoothing) * Inner::loss(row) + this->smoothing * of_all;
    }

    __device__ Slope slope(Spread row, float scale) const {
        Slope slope = Inner::slope(row, scale);
        slope.shift = -scale * this->smoothing / row.count;
        slope.of_label += scale * this->smoothing + slope.shift;
        return slope;
    }
};
// ANCHOR_END: smoothed

// ANCHOR: z_loss
// It changes a few numbers a row, and nothing for each element.
template <typename Inner>
struct WithZLoss : Inner {
    __device__ float loss(typename Inner::Partial row) const {
        const float lse = row.max + row.log_sum();
        return Inner::loss(row) + this->z_loss * lse * lse;
    }

    __device__ Slope slope(typename Inner::Partial row, float scale) const {
        Slope slope = Inner::slope(row, scale);
        const float more = 2 * this->z_loss * (row.max + row.log_sum()) * slope.factor;
        slope.factor += more;
        slope.of_label += more * row.own();
        return slope;
    }
};
// ANCHOR_END: z_loss

// ANCHOR: capped
template <typename Inner>
struct Capped : Inner {
    __device__ float tanh_of(float logit) const {
        return tanhf(logit * fast_reciprocal(this->softcap));
    }

    template <int N>
    __device__ auto accumulate(typename Inner::Partial before, Vec<N> z, u32 label) const {
        for (float& logit : z.item) logit = this->softcap * tanh_of(logit);
        return Inner::accumulate(before, z, label);
    }

    template <int N>
    __device__ Vec<N> gradient(const Slope& slope, const Vec<N>& logits, u32 label) const {
        Vec<N> tanh, z;
        for (int i = 0; i < N; ++i) tanh.item[i] = tanh_of(logits.item[i]);
        for (int i = 0; i < N; ++i) z.item[i] = this->softcap * tanh.item[i];
        Vec<N> dz = Inner::gradient(slope, z, label);
        for (int i = 0; i < N; ++i) dz.item[i] *= 1 - tanh.item[i] * tanh.item[i];
        return dz;
    }
};
// ANCHOR_END: capped
