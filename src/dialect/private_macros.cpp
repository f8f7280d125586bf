// A reserved name cannot simply count as one of these. Most that sources test belong to other compilers and systems, as
// `_MSC_VER` does, and are known to be undefined. The tests compare the lists with the real headers.
#include "dialect/private_macros.hpp"

#include <algorithm>
#include <array>

#include "source/host_folders.hpp"

namespace cukiln {
namespace {

// Only a flag or another platform defines these, although they look like the rest.
constexpr std::string_view kUndefined =
    "_GLIBCXX_ASSERTIONS _GLIBCXX_CONCEPT_CHECKS _GLIBCXX_DEBUG _GLIBCXX_DEBUG_PEDANTIC _GLIBCXX_PARALLEL "
    "_GLIBCXX_PROFILE _GLIBCXX_SANITIZE_VECTOR _STL_VERIFY __USE_BSD __USE_FAST_MATH__ __USE_MINGW*";

constexpr auto kEndings = std::to_array<std::string_view>({"_TCC", "_T_TYPE", "_defined"});

constexpr std::string_view kOfLibstdcxx =
    "_ALIGNED_BUFFER_H _ALLOCATED_PTR_H _ALLOCATOR_H _ALLOC_TRAITS_H _BACKWARD_* _BASIC_* _CHAR_TRAITS_H _CODECVT_H "
    "_CONCEPT_CHECK_H _CONCURRENCE_H _CPP_TYPE_TRAITS_H _CXXABI_* _ENABLE_SPECIAL_MEMBERS_H _EXCEPTION_* _EXT_* "
    "_FORWARD_LIST_H _FUNCTEXCEPT_H _FUNCTIONAL_HASH_H _GLIBCXX* _GSLICE_* _GTHREAD_* _HASHTABLE_* _HASH_BYTES_H "
    "_INDIRECT_ARRAY_H _IOS_BASE_H _ITERATOR_CONCEPTS_H _LOCALE_* _MASK_ARRAY_H _MEMORYFWD_H _MOVE_H _NODE_HANDLE "
    "_OSTREAM_INSERT_H _PSTL_* _PTR_TRAITS_H _RANDOM_H _RANGES_* _SHARED_* _SLICE_ARRAY_H _STD_NEW_ALLOCATOR_H _STL_* "
    "_STREAMBUF_ITERATOR_H _STREAM_ITERATOR_H _STRINGFWD_H _STRING_CONVERSIONS_H _UNIQUE_PTR_H _UNORDERED_* _USES_* "
    "_VALARRAY_* __EXCEPTION_H __GTHREAD* __GXX_MERGED_* __GXX_TYPEINFO_* __N __STDCPP_MATH_* __catch __glibcxx_* "
    "__gthrw* __throw_exception_again __try";

constexpr std::string_view kOfGlibc =
    "_ANSI_STD* _ASM_* _ASSERT_H_* _ATFILE_SOURCE _BITS_* _BSD_PTRDIFF_* _BSD_SIZE_* _Bool _CS_* _DYNAMIC_STACK_* "
    "_FEATURES_H _GCC_* _GETOPT_* _GXX_NULLPTR_T _IOFBF _IOLBF _IONBF _IO_* _ISOC* _ISbit _ISwbit _LFS* _LIBINTL_H "
    "_LINUX_CLOSE_* _LINUX_LIMITS_H _NSIG _PC_* _POSIX* _PRINTF_NAN_* _PTHREAD_H _PTRDIFF_* _RWLOCK_* _SCHED_H _SC_* "
    "_SEMAPHORE_H _SETJMP_H _SIGNAL_H _SIGSET_* _SIZET_ _SIZE_T* _STDALIGN_H _STDC_PREDEF_H _SYSCALL_H _SYS_* "
    "_THREAD_MUTEX_* _THREAD_SHARED_* _T_* _UCHAR_H _UNISTD_H _VA_LIST* _WCHAR_* _WINT_T _XBS5_* _XOPEN_* _tolower "
    "_toupper __ASMNAME* __ASSERT_* __BIT_TYPES_* __CFLOAT* __COMPAR_FN_T __CORRECT_ISO_* __CPUELT __CPUMASK __CPU_* "
    "__DECL_SIMD_* __DEFINED_* __FDS_BITS __FD_* __FP_LOGB* __FP_LONG_MAX __FSID_* __GLIBC_* __GNUC_VA_LIST "
    "__GNU_GETTEXT_* __HAVE_* __ILP32_OFF* __INO_T_* __INT_WCHAR_T_H __IOV_MAX __KERNEL_OLD_* __KERNEL_STRICT_* __LC_* "
    "__LDBL_REDIR* __LDOUBLE_* __LEAF* __LOCK_ALIGNMENT __LONG_LONG_PAIR __LP64_OFF* __MATHCALL* __MATHDECL* "
    "__MATHREDIR __MATH_EVAL* __MATH_TG* __NCPUBITS __NFDBITS __NGREG __NO_CTYPE __NR_* __NTH* __OFF_T_* __ONCE_* __P "
    "__PMT __POSIX2_* __PRI64_* __PRIPTR_* __PTHREAD_* __PTRDIFF_T __REDIRECT* __RLIM_T_* __S16_* __S32_* __S64_* "
    "__SC_* __SIGEV_* __SIGRT* __SIMD_DECL __SIZEOF_PTHREAD_* __SIZEOF_SEM_T __SIZE_T __SIZE_T__ __SI_* __SLONG* "
    "__SQUAD_* __STATFS_* __STDC_CONSTANT_MACROS __STDC_LIMIT_MACROS __SWORD_* __SYSCALL_* __THROWNL __U16_* __U32_* "
    "__U64_* __ULONG* __UQUAD_* __USE_* __UWORD_* __WALL __WCHAR_MAX __WCHAR_MIN __WCHAR_T* __WCLONE __WCORE* "
    "__WEXITSTATUS __WIF* __WNOTHREAD __WORDSIZE_* __WSTOPSIG __WTERMSIG __W_* __X32_* ___int_* __attr_* "
    "__bos* __bswap_* __cleanup_fct_* __errordecl __exctype* __extern_* __f32* __f64* __feof_* __ferror_* __flexarr "
    "__forti* __getc_* __glibc_* __gwchar_t __have_pthread_* __isal* __isascii* __isblank_l __iscanonical* __iscntrl_l "
    "__isctype_l __isdigit_l __isgraph_l __isleap __islower_l __isprint_l __ispunct_l __isspace_l __isupper_l "
    "__isxdigit_l __need_* __nonnull __ptr_t __putc_* __restrict_arr __returns_nonnull __sched_priority __size_t* "
    "__stub_* __toascii* __tobody __va_arg_* __va_copy __warnattr __wchar_t__ __wur";

// glibc wraps attributes in macros such as `__attribute_pure__`.
bool wraps_attribute(std::string_view macro) { return macro.starts_with("__attribute_") && macro != "__attribute__"; }

}  // namespace

bool is_private_macro(std::string_view macro) {
  if (!macro.starts_with('_') || matches_any(kUndefined, macro)) return false;
  return std::ranges::any_of(kEndings, [&](std::string_view ending) { return macro.ends_with(ending); }) ||
         wraps_attribute(macro) || matches_any(kOfLibstdcxx, macro) || matches_any(kOfGlibc, macro);
}

}  // namespace cukiln
