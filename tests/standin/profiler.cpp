// Named by NVTX_INJECTION64_PATH, it prints the NVTX ranges of a process as a profiler would see them.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cstdio>

namespace {

int push(nvtxDomainHandle_t /*domain*/, const nvtxEventAttributes_t* range) {
  return std::fprintf(stderr, "begin %s\n", range->message.ascii);
}

int pop(nvtxDomainHandle_t /*domain*/) { return std::fprintf(stderr, "end\n"); }

}  // namespace

extern "C" int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t get_table) {  // NOLINT(readability-identifier-naming): NVTX's name.
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS))
      ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size);
  *table[NVTX_CBID_CORE2_DomainRangePushEx] = reinterpret_cast<NvtxFunctionPointer>(reinterpret_cast<void*>(push));
  *table[NVTX_CBID_CORE2_DomainRangePop] = reinterpret_cast<NvtxFunctionPointer>(reinterpret_cast<void*>(pop));
  return 1;
}
