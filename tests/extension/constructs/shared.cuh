#pragma once

// Each file has its own copy of these, with its own FILE_NUMBER.
__constant__ int per_file;
template <class T>
__global__ void number_of_file(T* out) { *out = FILE_NUMBER + per_file; }
