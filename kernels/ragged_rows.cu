// The ragged operators that move whole rows: the embedding, and the gather of each sequence's last token.
//
// The grid's x is the row. Memory latency is all that stands between these and a copy, so each thread issues all its
// loads before its first store.
#include "ragged.cuh"

constexpr int kPacks = 4;

/// out[t] = weight[ids[t]] + positions[clamp(position + offset)]. An id outside the vocabulary leaves its row alone.
template <class T, class Id, int N, bool kHasPositions>
__global__ void embed(T* out, const Id* ids, const T* weight, const T* positions, Batch batch, int width,
                      long long vocabulary, long long position_count, int offset) {
  const long long id = ids[blockIdx.x];
  const int sequence = batch.sequence_of(blockIdx.x);
  if (sequence < 0 || id < 0 || id >= vocabulary) return;
  const RowPiece<N, kPacks> piece{width};
  Pack<T, N> words[kPacks], places[kPacks];
  piece.each([&](int p, int column) { words[p] = load_pack<N>(weight + id * width + column); });
  if (kHasPositions) {
    const long long place =
        min(max(static_cast<long long>(batch.position_of(blockIdx.x, sequence)) + offset, 0LL), position_count - 1);
    piece.each([&](int p, int column) { places[p] = load_pack<N>(positions + place * width + column); });
    piece.each([&](int p, int) {
      Pack<float, N> sum = convert<float>(words[p]);
      const Pack<float, N> more = convert<float>(places[p]);
#pragma unroll
      for (int i = 0; i < N; ++i) sum.at[i] += more.at[i];
      words[p] = convert<T>(sum);
    });
  }
  piece.each(
      [&](int p, int column) { store_pack(out + static_cast<long long>(blockIdx.x) * width + column, words[p]); });
}

/// out[s] = the row of the last token of sequence s. A sequence with no token leaves its row alone.
template <class T, int N>
__global__ void gather_last(T* out, const T* activations, const int* counts, const int* sequences, int width,
                            long long rows) {
  const Sequence sequence = reinterpret_cast<const Sequence*>(sequences)[blockIdx.x];
  const long long last = static_cast<long long>(sequence.start) + sequence.tokens - 1;
  if (static_cast<int>(blockIdx.x) >= counts[1] || sequence.tokens <= 0 || last < 0 || last >= rows) return;
  const RowPiece<N, kPacks> piece{width};
  Pack<T, N> packs[kPacks];
  piece.each([&](int p, int column) { packs[p] = load_pack<N>(activations + last * width + column); });
  piece.each(
      [&](int p, int column) { store_pack(out + static_cast<long long>(blockIdx.x) * width + column, packs[p]); });
}
