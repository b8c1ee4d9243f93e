// A strip is the part of a row of logits that a few lanes hold when a tile of the product is done.
// Day 74 explains it in step 5.
#pragma once
#include "../common/batch.cuh"
#include "../day73/product.cuh"

// What both fused epilogues know: the bias, each row's label, and where to note each of its strips.
template <typename Note>
struct Strips {
    const float* bias;
    const int* labels;
    Rows<Note> notes;

    // Adds the bias, and calls work(row, logits, label, columns) for each row of the thread tile.
    // `label` counts within `logits`, and the classes end `columns` past their first. The first
    // lane of a strip keeps the note that comes back.
    template <typename ThreadTile, typename Work>
    __device__ void for_each_row(ThreadTile& thread_tile, Sizes size, Work work) const {
        const int columns = min(size.n - thread_tile.left, i64(ThreadTile::STRIP));
        // All the labels are asked for before any is used, so the thread waits once.
        int of_row[ThreadTile::ROWS];
        for (int i = 0; i < ThreadTile::ROWS; ++i)
            of_row[i] = thread_tile.row(i) < size.m ? labels[thread_tile.row(i)] : -1;
        if (bias) add_bias(thread_tile, columns);
#pragma unroll
        for (int i = 0; i < ThreadTile::ROWS; ++i) {
            const i64 row = thread_tile.row(i);
            const Note note =
                work(row, thread_tile.sums[i], thread_tile.index_of(of_row[i]), columns);
            if (row < size.m && columns > 0 && thread_tile.left % ThreadTile::STRIP == 0)
                notes[row][thread_tile.left / ThreadTile::STRIP] = note;
        }
    }

    template <typename ThreadTile>
    __device__ void add_bias(ThreadTile& thread_tile, int columns) const {
#pragma unroll
        for (int j = 0; j < ThreadTile::COLUMNS; ++j) {
            const float more = ThreadTile::offset(j) < columns ? bias[thread_tile.column(j)] : 0;
            for (auto& row : thread_tile.sums) row.item[j] += more;
        }
    }
};
