// torch's headers that include those of CUDA's libraries.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cukiln/torch.h>
#include <cusparse.h>
