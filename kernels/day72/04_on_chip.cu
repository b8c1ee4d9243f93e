// Step 4: hold the row on chip between the loss and the gradient, in vectors, with peeling.
// A thread group owns a row, as on day 62. Whoever has the label's logit keeps it out of the sum.
// Traffic: one read and one write.
#include "../common/row_loader.cuh"
#include "../common/softmax.cuh"
#include "../day72/items.cuh"

// ANCHOR: tally
// Of some logits: the largest, the sum of exp(logit - max) without the label's, and the label's
// logit, or 0 if it is not among them.
struct Tally {
    float max, others, picked;
};

__device__ inline Tally combine(Tally a, Tally b) {
    const Online both = combine(Online{a.max, a.others}, Online{b.max, b.others});
    return {both.max, both.sum, a.picked + b.picked};
}
// ANCHOR_END: tally

// ANCHOR: kernel
template <typename T, typename RowLoader>
__global__ void __launch_bounds__(RowLoader::BLOCK, RowLoader::BLOCKS_TO_FIT)
    on_chip(Rows<const T> logits, Rows<T> dlogits, Batch batch) {
    // The only read. Both passes go over this fragment, in registers and shared memory.
    const RowChunk chunk = whole_row(batch, RowLoader::number());
    const auto fragment = RowLoader::load(chunk, logits);
    RowLoader::assemble();
    if (dlogits.first) RowLoader::prefetch(batch, logits);

    // Pass 1: online softmax, a vector at a time.
    Tally mine{LOWEST, 0, 0};
    fragment.for_each([&](int column, const auto& vecs) {
        const auto& z = vecs[0];
        Tally after{mine.max, 0, mine.picked};
        for (float logit : z.item) after.max = fmaxf(after.max, logit);
        auto powers = z;
        for (float& item : powers.item) item = fast_exp(item - after.max);
        // It is unsigned, so a label before this vector is a huge number, and one comparison tells.
        const u32 label = int(chunk.row.label) - column;
        if (label < length_of(z)) {
            after.picked = item_at(z, label);
            replace(powers, label, 0);
        }
        for (float power : powers.item) after.others += power;
        after.others += mine.others * fast_exp(mine.max - after.max);
        mine = after;
    });
    const Tally whole = RowLoader::reduce_once(mine);
    const float max = whole.max, others = whole.others, picked = whole.picked;

    // If the label is the largest, `own` is exactly 1, and `others` is not rounded against it.
    const float own = fast_exp(picked - max);
    if (RowLoader::leads(chunk))
        batch.report(chunk.row, chunk.row.number, (max - picked) + log1pf(others + (own - 1)));
    if (!dlogits.first) return;

    // Pass 2: the gradient. A thread writes only what it has read, so `dlogits` may be `logits`.
    const float factor = chunk.row.scale * fast_reciprocal(others + own);
    RowLoader::store(chunk, dlogits, fragment, [&](int column, const auto& vecs) {
        auto dz = vecs[0];
        for (float& item : dz.item) item = factor * fast_exp(item - max);
        // The label's p - 1 is minus the others' probability, with nothing to cancel.
        const u32 label = int(chunk.row.label) - column;
        if (label < length_of(dz)) replace(dz, label, -others * factor);
        return dz;
    });
}
// ANCHOR_END: kernel
