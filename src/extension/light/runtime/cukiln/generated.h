// The runtime's own form of the header that is generated for each source. It names no operator.
#pragma once

#define __cukiln_uses_CppTypeToScalarType
#define __cukiln_uses_TensorAccessor
#define __cukiln_uses_is_complex
#define __cukiln_uses_indexing
#define __cukiln_uses_parallel_
#define __cukiln_uses_class_
#define __cukiln_uses_TORCH_LIBRARY

#define __CUKILN_TENSOR_METHODS
#define __CUKILN_OPERATORS
