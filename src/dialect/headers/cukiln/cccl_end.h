// Undoes cccl_begin.h.
#pragma nv_diagnostic pop
#undef __cukiln_inside_cccl
