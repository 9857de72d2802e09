/* qemu's microbit, with its flash enlarged to hold every operation at once. */
MEMORY {
    FLASH : ORIGIN = 0x00000000, LENGTH = 1M
    RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
