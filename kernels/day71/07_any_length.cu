// Step 7: take logits whose rows do not fit on chip, with a launch for each of step 5's passes.
// A team owns a piece of a row. Between the passes, a block merges each row's pieces.
// Traffic: three reads of each input and one write, for rows of any length on any card.
#include "../day71/05_from_logits.cu"

// ANCHOR: kernels
template <typename T, typename Holder>
__global__ void find_normalisers(Rows<const T> student, Rows<const T> teacher, Batch batch, Cut cut,
                                 Normalisers* of_piece, float coldness) {
    const Piece piece = cut.piece(batch, Holder::number());
    const auto held = Holder::load(piece, student, teacher);
    const Normalisers mine = Holder::merge_once(normalisers_of(held, coldness));
    if (Holder::leads(piece)) of_piece[Holder::number()] = mine;
}

template <typename T, typename Formula, typename Holder>
__global__ void find_divergences(Rows<const T> student, Rows<const T> teacher, Batch batch, Cut cut,
                                 Divergences* of_piece, const Normalisers* normalisers,
                                 float beta) {
    const Piece piece = cut.piece(batch, Holder::number());
    const auto held = Holder::load(piece, student, teacher);
    OfLogits<Formula> formula{LogSoftmaxes(of_row(normalisers, piece.row)), beta};
    held.for_each([&](int, const auto& packs) { formula.add(packs); });
    const Divergences mine = Holder::merge_once(formula.added());
    if (!Holder::leads(piece)) return;
    of_piece[Holder::number()] = mine;
    batch.report(piece.row, Holder::number(), Formula::loss(mine, beta));
}

template <typename T, typename Formula, typename Holder>
__global__ void find_gradients(Rows<const T> student, Rows<const T> teacher, Batch batch, Cut cut,
                               Rows<T> dstudent, const Normalisers* normalisers,
                               const Divergences* divergences, float beta) {
    const Piece piece = cut.piece(batch, Holder::number());
    const auto held = Holder::load(piece, student, teacher);
    OfLogits<Formula> formula{LogSoftmaxes(of_row(normalisers, piece.row)), beta};
    const Divergences whole = of_row(divergences, piece.row);
    Holder::store(piece, dstudent, held, formula.gradients(whole, piece.row.scale));
}
// ANCHOR_END: kernels

// As on day 62.
constexpr int THREADS = 256;

template <typename Summary>
__global__ void merge_pieces(const Summary* of_piece, Summary* of_row, int pieces) {
    of_piece += blockIdx.x * i64(pieces);
    auto mine = Summary::empty();
    for (int i = threadIdx.x; i < pieces; i += THREADS) mine = merge(mine, of_piece[i]);
    mine = block_merge_once<THREADS>(mine);
    if (threadIdx.x == 0) of_row[blockIdx.x] = mine;
}
