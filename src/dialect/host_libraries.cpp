// The functions must go because NVRTC refuses those of the host, and because they may name types that are newer than
// the runtime's headers which NVRTC has built in.
#include "dialect/host_libraries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "source/host_folders.hpp"
#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr auto kLibraries = std::to_array<CudaHostLibrary>({
    // Many macros of users start with `CUDA_`, so the starts are longer than that.
    {.headers = "cuda.h cudaTypedefs.h",
     .starts =
         "CU_ CUCore CUGPU CUa CUc CUd CUe CUf CUg CUh CUi CUj CUk CUl CUm CUo CUp CUr CUs CUt CUu cuuint PFN_cu "
         "CUDAAPI CUDA_ARRAY CUDA_BATCH_MEM CUDA_CB CUDA_CHILD_GRAPH CUDA_CONDITIONAL CUDA_COOPERATIVE CUDA_ERROR_ "
         "CUDA_EVENT_ CUDA_EXT CUDA_GRAPH_ CUDA_HOST_NODE CUDA_KERNEL_NODE CUDA_LAUNCH_PARAMS CUDA_MEM CUDA_NVSCI "
         "CUDA_POINTER_ CUDA_RESOURCE_ CUDA_SUCCESS CUDA_TEXTURE_",
     .brings = "stdint.h",
     .package = "nvidia-cuda-runtime",
     .last_lines = "#undef CUDA_VERSION\n#define CUDA_VERSION CUDART_VERSION\n"},
    {.headers = "cublas_v2.h cublas.h cublas_api.h cublasLt.h cublasXt.h",
     .starts = "cublas CUBLAS",
     .brings = "stdint.h cuComplex.h cuda_fp16.h cuda_bf16.h",
     .package = "nvidia-cublas"},
    {.headers = "cufft.h cufftXt.h cudalibxt.h",
     .starts = "cufft CUFFT MAX_CUFFT cudaLibXt cudaXt",
     .brings = "cuComplex.h",
     .package = "nvidia-cufft"},
    {.headers = "curand.h", .starts = "curand CURAND", .brings = "", .package = "nvidia-curand"},
    {.headers = "cusparse.h cusparse_v2.h",
     .starts = "cusparse CUSPARSE",
     .brings = "stdint.h cuComplex.h cuda_fp16.h",
     .package = "nvidia-cusparse"},
    {.headers = "cusolverDn.h cusolver_common.h cusolverMg.h cusolverRf.h cusolverSp*",
     .starts = "cusolver CUSOLVER",
     .brings = "inttypes.h cublas_v2.h",
     .package = "nvidia-cusolver"},
    {.headers = "cudnn.h cudnn_v9.h cudnn_adv* cudnn_backend* cudnn_cnn* cudnn_graph* cudnn_ops* cudnn_version*",
     .starts = "cudnn CUDNN",
     .brings = "stdint.h",
     .package = "nvidia-cudnn",
     .suffix_for_13 = "-cu13"},
    {.headers = "nccl.h",
     .starts = "nccl NCCL",
     .brings = "cuda_fp16.h cuda_bf16.h cuda_fp8.h",
     .package = "nvidia-nccl",
     .suffix_for_13 = "-cu13"},
});

// `extern "C" {`, whose contents count as being outside all braces.
bool opens_linkage(Tokens statement) {
  return statement.size() == 3 && statement[0].is("extern") && statement[2].is("{");
}

bool declares_type(Tokens statement) {
  const auto has_token = [&](std::string_view text) {
    return std::ranges::find(statement, text, &Token::text) != statement.end();
  };
  const bool starts_as_type = has(std::array{"struct", "union", "enum"}, statement.front().text);
  return has_token("typedef") || !has_token("(") || (starts_as_type && has_token("{"));
}

// The tokens of the functions that `tokens` declare or define.
std::vector<Token> tokens_of_functions(Tokens tokens) {
  std::vector<Token> found;
  std::vector<Token> statement;
  int depth = 0;
  for (const Token& token : tokens) {
    if (token.kind == Token::Kind::directive || (token.is("}") && depth == 0)) continue;
    statement.push_back(token);
    if (opens_linkage(statement)) {
      statement.clear();
      continue;
    }
    if (token.is("{")) ++depth;
    if (token.is("}")) --depth;
    if (depth > 0 || (!token.is(";") && !token.is("}"))) continue;
    const bool is_type = declares_type(statement);
    if (is_type && token.is("}")) continue;
    if (!is_type) found.insert(found.end(), statement.begin(), statement.end());
    statement.clear();
  }
  return found;
}

}  // namespace

bool CudaHostLibrary::may_declare(std::string_view name) const {
  return std::ranges::any_of(split(starts, " "), [&](std::string_view start) { return name.starts_with(start); });
}

std::string CudaHostLibrary::stand_in(std::string_view header) const {
  std::string text = "#pragma once\n";
  for (const std::string_view other : split(brings, " ")) {
    if (!other.empty()) text += fmt::format("#include <{}>\n", other);
  }
  const std::string gates = replace_all(starts, " ", ") || defined(__cukiln_uses_");
  text += fmt::format("#if defined(__cukiln_uses_{})\n#include_next <{}>\n#endif\n", gates, header);
  return text.append(last_lines);
}

const CudaHostLibrary* cuda_host_library_of(std::string_view header) {
  const auto has_it = [&](const CudaHostLibrary& library) { return matches_any(library.headers, header); };
  const auto* found = std::ranges::find_if(kLibraries, has_it);
  return found == kLibraries.end() ? nullptr : found;
}

const CudaHostLibrary* cuda_host_library_declaring(std::string_view name) {
  const auto may_declare_it = [&](const CudaHostLibrary& library) { return library.may_declare(name); };
  const auto* found = std::ranges::find_if(kLibraries, may_declare_it);
  return found == kLibraries.end() ? nullptr : found;
}

std::string without_functions(std::string_view text) {
  const std::vector<Token> tokens = lex(text);
  const std::vector<Token> dropped = tokens_of_functions(tokens);
  auto next_dropped = dropped.begin();
  std::string result;
  std::size_t copied = 0;
  for (const Token& token : tokens) {
    const std::size_t start = offset_in(text, token.text);
    const std::string_view gap = text.substr(copied, start - copied);
    result.append(std::ranges::count(gap, '\n'), '\n').append(gap.empty() ? "" : " ");
    copied = start;
    if (next_dropped != dropped.end() && next_dropped->text.data() == token.text.data()) {
      ++next_dropped;
      continue;
    }
    result.append(token.text);
    copied += token.text.size();
  }
  return result + "\n";
}

}  // namespace cukiln
