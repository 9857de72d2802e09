/* Rust gives each function a section of its own. A module wants a few, with the usual names. */
SECTIONS {
  .text 0 : { *(.text .text.*) }
  .rodata 0 : { *(.rodata .rodata.*) }
  .data 0 : { *(.data .data.*) }
  .bss 0 : { *(.bss .bss.*) }
  /DISCARD/ : { *(.llvmbc .llvmcmd .eh_frame .comment .debug* __patchable_function_entries) }
}
