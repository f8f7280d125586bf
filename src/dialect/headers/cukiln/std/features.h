// The feature-test macros of libstdc++ 12, each from the headers that define it there. cxx_headers.cpp says which
// headers and topics have been included, and includes this file again after each. <version> has nearly all of them.

#define __GLIBCXX__ 20220819
#define _GLIBCXX_RELEASE 12
#ifndef _GLIBCXX_USE_CXX11_ABI
#define _GLIBCXX_USE_CXX11_ABI 1
#endif

#define __cpp_lib_is_null_pointer 201309L
#define __cpp_lib_result_of_sfinae 201210L
#if defined(__cukiln_header_version) || defined(__cukiln_topic_host_allocator)
#define __cpp_lib_allocator_traits_is_always_equal 201411L
#define __cpp_lib_incomplete_container_elements 201505L
#endif
#if __cplusplus <= 201703L && (defined(__cukiln_header_version) || defined(__cukiln_topic_host_shared_ptr))
#define __cpp_lib_shared_ptr_arrays 201611L
#endif

#if __cplusplus >= 201402L
#define __cpp_lib_exchange_function 201304L
#define __cpp_lib_integer_sequence 201304L
#define __cpp_lib_integral_constant_callable 201304L
#define __cpp_lib_is_final 201402L
#define __cpp_lib_transformation_trait_aliases 201304L
#define __cpp_lib_tuple_element_t 201402L
#define __cpp_lib_tuples_by_type 201304L
#if defined(__cukiln_header_bits_stl_algobase_h) || defined(__cukiln_header_version)
#define __cpp_lib_robust_nonmodifying_seq_ops 201304L
#endif
#if defined(__cukiln_header_cctype) || defined(__cukiln_header_version)
#define __cpp_lib_string_udls 201304L
#endif
#if defined(__cukiln_header_complex) || defined(__cukiln_header_version)
#define __cpp_lib_complex_udls 201309L
#endif
#if defined(__cukiln_header_iomanip) || defined(__cukiln_header_version)
#define __cpp_lib_quoted_string_io 201304L
#endif
#if defined(__cukiln_header_iterator) || defined(__cukiln_header_version)
#define __cpp_lib_null_iterators 201304L
#endif
#if defined(__cukiln_header_map) || defined(__cukiln_header_set) || defined(__cukiln_header_version)
#define __cpp_lib_generic_associative_lookup 201304L
#endif
#if defined(__cukiln_header_shared_mutex) || defined(__cukiln_header_version)
#define __cpp_lib_shared_timed_mutex 201402L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_chrono)
#define __cpp_lib_chrono_udls 201304L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_function_objects)
#define __cpp_lib_transparent_operators 201510L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_host_unique_ptr)
#define __cpp_lib_make_unique 201304L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_iterator)
#define __cpp_lib_make_reverse_iterator 201402L
#endif
#endif

#if __cplusplus >= 201703L
#if __cplusplus <= 201703L
#define __cpp_lib_array_constexpr 201803L
#endif
#define __cpp_lib_addressof_constexpr 201603L
#define __cpp_lib_as_const 201510L
#define __cpp_lib_bool_constant 201505L
#define __cpp_lib_hardware_interference_size 201703L
#define __cpp_lib_has_unique_object_representations 201606L
#define __cpp_lib_hypot 201603L
#define __cpp_lib_is_aggregate 201703L
#define __cpp_lib_is_invocable 201703L
#define __cpp_lib_is_swappable 201603L
#define __cpp_lib_launder 201606L
#define __cpp_lib_logical_traits 201510L
#define __cpp_lib_math_special_functions 201603L
#define __cpp_lib_type_trait_variable_templates 201510L
#define __cpp_lib_void_t 201411L
#if defined(__cukiln_header_algorithm) || defined(__cukiln_header_memory) || defined(__cukiln_header_numeric) || \
    defined(__cukiln_header_valarray) || defined(__cukiln_header_version)
#define __cpp_lib_parallel_algorithm 201603L
#endif
#if defined(__cukiln_header_any) || defined(__cukiln_header_version)
#define __cpp_lib_any 201606L
#endif
#if defined(__cukiln_header_atomic) || defined(__cukiln_header_version)
#define __cpp_lib_atomic_is_always_lock_free 201603L
#endif
#if defined(__cukiln_header_bits_stl_algo_h) || defined(__cukiln_header_version)
#define __cpp_lib_clamp 201603L
#define __cpp_lib_sample 201603L
#endif
#if __cplusplus <= 201703L && (defined(__cukiln_header_cctype) || defined(__cukiln_header_version))
#define __cpp_lib_constexpr_string 201611L
#endif
#if defined(__cukiln_header_charconv) || defined(__cukiln_header_version)
#define __cpp_lib_to_chars 201611L
#endif
#if defined(__cukiln_header_exception) || defined(__cukiln_header_version)
#define __cpp_lib_uncaught_exceptions 201411L
#endif
#if defined(__cukiln_header_execution) || defined(__cukiln_header_version)
#define __cpp_lib_execution 201902L
#endif
#if defined(__cukiln_header_filesystem) || defined(__cukiln_header_version)
#define __cpp_lib_filesystem 201703L
#endif
#if defined(__cukiln_header_functional) || defined(__cukiln_header_version)
#define __cpp_lib_boyer_moore_searcher 201603L
#define __cpp_lib_invoke 201411L
#define __cpp_lib_not_fn 201603L
#endif
#if defined(__cukiln_header_map) || defined(__cukiln_header_set) || defined(__cukiln_header_unordered_set) || \
    defined(__cukiln_header_version) || defined(__cukiln_topic_host_unordered_map)
#define __cpp_lib_node_extract 201606L
#endif
#if defined(__cukiln_header_map) || defined(__cukiln_header_version)
#define __cpp_lib_map_try_emplace 201411L
#endif
#if defined(__cukiln_header_memory_resource) || defined(__cukiln_header_version)
#define __cpp_lib_memory_resource 201603L
#endif
#if defined(__cukiln_header_mutex) || defined(__cukiln_header_version)
#define __cpp_lib_scoped_lock 201703L
#endif
#if defined(__cukiln_header_numeric) || defined(__cukiln_header_version)
#define __cpp_lib_gcd 201606L
#define __cpp_lib_gcd_lcm 201606L
#define __cpp_lib_lcm 201606L
#endif
#if __cplusplus <= 201703L && (defined(__cukiln_header_optional) || defined(__cukiln_header_version))
#define __cpp_lib_optional 201606L
#endif
#if defined(__cukiln_header_shared_mutex) || defined(__cukiln_header_version)
#define __cpp_lib_shared_mutex 201505L
#endif
#if defined(__cukiln_header_string_view) || defined(__cukiln_header_version)
#define __cpp_lib_string_view 201803L
#endif
#if __cplusplus <= 201703L && (defined(__cukiln_header_variant) || defined(__cukiln_header_version))
#define __cpp_lib_variant 202102L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_alignment) || defined(__cukiln_topic_host_uninitialized)
#define __cpp_lib_raw_memory_algorithms 201606L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_byte)
#define __cpp_lib_byte 201603L
#endif
#if __cplusplus <= 201703L && (defined(__cukiln_header_version) || defined(__cukiln_topic_char_traits))
#define __cpp_lib_constexpr_char_traits 201611L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_chrono)
#define __cpp_lib_chrono 201611L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_host_shared_ptr)
#define __cpp_lib_enable_shared_from_this 201603L
#define __cpp_lib_shared_ptr_weak_type 201606L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_host_unordered_map)
#define __cpp_lib_unordered_map_try_emplace 201411L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_range_access)
#define __cpp_lib_nonmember_container_access 201411L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_tuple)
#define __cpp_lib_apply 201603L
#define __cpp_lib_make_from_tuple 201606L
#endif
#endif

#if __cplusplus >= 202002L
#define __cpp_lib_array_constexpr 201811L
#define __cpp_lib_bounded_array_traits 201902L
#define __cpp_lib_char8_t 201907L
#define __cpp_lib_concepts 202002L
#define __cpp_lib_constexpr_iterator 201811L
#define __cpp_lib_constexpr_memory 201811L
#define __cpp_lib_constexpr_utility 201811L
#define __cpp_lib_destroying_delete 201806L
#define __cpp_lib_integer_comparison_functions 202002L
#define __cpp_lib_interpolate 201902L
#define __cpp_lib_is_constant_evaluated 201811L
#define __cpp_lib_is_layout_compatible 201907L
#define __cpp_lib_is_nothrow_convertible 201806L
#define __cpp_lib_is_pointer_interconvertible 201907L
#define __cpp_lib_ranges 202110L
#define __cpp_lib_remove_cvref 201711L
#define __cpp_lib_three_way_comparison 201907L
#define __cpp_lib_to_address 201711L
#define __cpp_lib_type_identity 201806L
#define __cpp_lib_unwrap_ref 201811L
#if defined(__cukiln_header_atomic) || defined(__cukiln_header_version)
#define __cpp_lib_atomic_float 201711L
#define __cpp_lib_atomic_ref 201806L
#endif
#if defined(__cukiln_header_barrier) || defined(__cukiln_header_version)
#define __cpp_lib_barrier 201907L
#endif
#if defined(__cukiln_header_bits_allocator_h) || defined(__cukiln_header_version)
#define __cpp_lib_erase_if 202002L
#endif
#if defined(__cukiln_header_bits_atomic_base_h) || defined(__cukiln_header_version)
#define __cpp_lib_atomic_flag_test 201907L
#define __cpp_lib_atomic_value_initialization 201911L
#define __cpp_lib_atomic_wait 201907L
#endif
#if defined(__cukiln_header_cctype) || defined(__cukiln_header_version)
#define __cpp_lib_constexpr_string 201907L
#endif
#if defined(__cukiln_header_complex) || defined(__cukiln_header_version)
#define __cpp_lib_constexpr_complex 201711L
#endif
#if defined(__cukiln_header_coroutine) || defined(__cukiln_header_version)
#define __cpp_lib_coroutine 201902L
#endif
#if defined(__cukiln_header_forward_list) || defined(__cukiln_header_list) || defined(__cukiln_header_version)
#define __cpp_lib_list_remove_return_type 201806L
#endif
#if defined(__cukiln_header_functional) || defined(__cukiln_header_version)
#define __cpp_lib_bind_front 201907L
#define __cpp_lib_constexpr_functional 201907L
#endif
#if defined(__cukiln_header_latch) || defined(__cukiln_header_version)
#define __cpp_lib_latch 201907L
#endif
#if defined(__cukiln_header_memory) || defined(__cukiln_header_memory_resource) || \
    defined(__cukiln_header_scoped_allocator) || defined(__cukiln_header_version)
#define __cpp_lib_make_obj_using_allocator 201811L
#endif
#if defined(__cukiln_header_memory) || defined(__cukiln_header_version)
#define __cpp_lib_atomic_shared_ptr 201711L
#endif
#if defined(__cukiln_header_memory_resource) || defined(__cukiln_header_version)
#define __cpp_lib_polymorphic_allocator 201902L
#endif
#if defined(__cukiln_header_numeric) || defined(__cukiln_header_version)
#define __cpp_lib_constexpr_numeric 201911L
#endif
#if defined(__cukiln_header_optional) || defined(__cukiln_header_version)
#define __cpp_lib_optional 202106L
#endif
#if defined(__cukiln_header_semaphore) || defined(__cukiln_header_version)
#define __cpp_lib_semaphore 201907L
#endif
#if defined(__cukiln_header_source_location) || defined(__cukiln_header_version)
#define __cpp_lib_source_location 201907L
#endif
#if defined(__cukiln_header_span) || defined(__cukiln_header_version)
#define __cpp_lib_span 202002L
#endif
#if defined(__cukiln_header_stop_token) || defined(__cukiln_header_thread) || defined(__cukiln_header_version)
#define __cpp_lib_jthread 201911L
#endif
#if defined(__cukiln_header_string_view) || defined(__cukiln_header_version)
#define __cpp_lib_constexpr_string_view 201811L
#define __cpp_lib_starts_ends_with 201711L
#endif
#if defined(__cukiln_header_syncstream) || defined(__cukiln_header_version)
#define __cpp_lib_syncbuf 201803L
#endif
#if defined(__cukiln_header_unordered_set) || defined(__cukiln_header_version) || \
    defined(__cukiln_topic_host_unordered_map)
#define __cpp_lib_generic_unordered_lookup 201811L
#endif
#if defined(__cukiln_header_valarray) || defined(__cukiln_header_version) || defined(__cukiln_topic_shift)
#define __cpp_lib_shift 201806L
#endif
#if defined(__cukiln_header_variant) || defined(__cukiln_header_version)
#define __cpp_lib_variant 202106L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_algorithm)
#define __cpp_lib_constexpr_algorithms 201806L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_alignment)
#define __cpp_lib_assume_aligned 201811L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_array)
#define __cpp_lib_to_array 201907L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_bit)
#define __cpp_lib_bit_cast 201806L
#define __cpp_lib_bitops 201907L
#define __cpp_lib_endian 201907L
#define __cpp_lib_int_pow2 202002L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_char_traits)
#define __cpp_lib_constexpr_char_traits 201811L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_host_allocator)
#define __cpp_lib_constexpr_dynamic_alloc 201907L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_host_shared_ptr)
#define __cpp_lib_shared_ptr_arrays 201707L
#define __cpp_lib_smart_ptr_for_overwrite 202002L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_host_vector)
#define __cpp_lib_constexpr_vector 201907L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_numbers)
#define __cpp_lib_math_constants 201907L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_range_access)
#define __cpp_lib_ssize 201902L
#endif
#if defined(__cukiln_header_version) || defined(__cukiln_topic_tuple)
#define __cpp_lib_constexpr_tuple 201811L
#endif
#endif
