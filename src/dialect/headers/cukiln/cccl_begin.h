// Included ahead of real headers of CUB or Thrust, as cccl_end.h is after them. NVRTC allows their host functions in
// between, and refuses a kernel that calls one.
#define __cukiln_inside_cccl
#pragma nv_diagnostic push
#pragma nv_diag_suppress 20216, 20217, 20218, 20219, 20220
