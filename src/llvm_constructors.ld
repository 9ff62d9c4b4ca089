/* Takes LLVM's static constructors from those that run before `main`. See llvm_constructors.rs. */
SECTIONS {
  .llvm_constructors (TYPE = SHT_INIT_ARRAY) : {
    lanner_llvm_constructors_start = .;
    KEEP(*libLLVM*.a:*(.init_array))
    KEEP(*libPolly*.a:*(.init_array))
    lanner_llvm_constructors_end = .;
  }
} INSERT BEFORE .init_array;
