file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(winnow-robustness ${sources})
target_link_libraries(winnow-robustness PRIVATE winnow_trial)
# Sends these calls through allocator.c.
foreach(name wn_arena_alloc wn_arena_alloc_raw wn_arena_alloc_bytes wn_arena_copy_string wn_arena_printf wn_list_grow
             wn_arena_create wn_arena_create_child wn_arena_create_child_in wn_arena_adopt wn_arena_adopt_child
             wn_memory_acquire wn_memory_acquire_spare wn_memory_charge)
  target_link_options(winnow-robustness PRIVATE LINKER:--wrap=${name})
endforeach()

foreach(trial allocations depth disk no-exec soak)
  add_test(NAME robustness/${trial} COMMAND winnow-robustness ${trial})
endforeach()
