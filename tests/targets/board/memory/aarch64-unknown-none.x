/* qemu's virt, which loads the program into zeroed RAM, after 2 MiB for its device tree.
   No run-time crate brings a `link.x` here, so this is the whole script. */
MEMORY {
    RAM : ORIGIN = 0x40200000, LENGTH = 30M
}
ENTRY(_start);
SECTIONS {
    .text : { *(.text .text.*) } > RAM
    .rodata : { *(.rodata .rodata.*) } > RAM
    /* qemu translates code again after any write to its page. */
    .data : ALIGN(4096) { *(.data .data.*) } > RAM
    .bss : ALIGN(4096) { *(.bss .bss.*) } > RAM
    /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}
_stack_start = ORIGIN(RAM) + LENGTH(RAM);
