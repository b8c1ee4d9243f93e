// Step 6: cut a row that does not fit on chip into pieces, as in day 62's last step.
// A team owns a piece in the first launch and the last. In between, a block merges a row's pieces
// and finds its loss.
// Traffic: one read for the loss, and one read and one write for the gradient.
#include "../day72/05_options.cu"

// ANCHOR: kernels
template <typename T, typename Formula, typename Holder>
__global__ void summarise_pieces(Rows<const T> logits, Batch batch, Cut cut,
                                 typename Formula::Summary* of_piece, Formula formula) {
    const Piece piece = cut.piece(batch, Holder::number());
    const auto mine = Holder::merge_once(summarise(formula, piece, Holder::load(piece, logits)));
    if (Holder::leads(piece)) of_piece[Holder::number()] = mine;
}

template <typename Formula, int THREADS, typename Summary = typename Formula::Summary>
__global__ void find_losses(Batch batch, Cut cut, const Summary* of_piece, Summary* summaries,
                            Formula formula) {
    const Row row = batch.row(blockIdx.x);
    const auto entry = [&](i64 k) { return of_piece[row.number * cut.pieces + k]; };
    const Summary mine = merge_every<4, Summary>(THREADS, i64(threadIdx.x), cut.pieces, entry);
    const Summary whole = block_merge_once<THREADS>(mine);
    if (threadIdx.x == 0) {
        summaries[row.number] = whole;
        batch.report(row, row.number, formula.loss(whole));
    }
}

template <typename T, typename Formula, typename Holder>
__global__ void find_gradients(Rows<const T> logits, Rows<T> dlogits, Batch batch, Cut cut,
                               const typename Formula::Summary* summaries, Formula formula) {
    const Piece piece = cut.piece(batch, Holder::number());
    const auto held = Holder::load(piece, logits);
    Holder::store(piece, dlogits, held, gradients(formula, piece, of_row(summaries, piece.row)));
}
// ANCHOR_END: kernels
