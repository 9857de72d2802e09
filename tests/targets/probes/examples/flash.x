/* Code and constants alone. Firmware has no use for unwinding tables. */
SECTIONS {
    .text : { *(.text .text.* .rodata .rodata.*) }
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab*) }
}
