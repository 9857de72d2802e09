/* qemu's mps3-an547. The core starts in 512 KiB of ITCM, so code goes to the SRAM above that. */
MEMORY {
    FLASH : ORIGIN = 0x00000000, LENGTH = 18M
    RAM : ORIGIN = 0x20000000, LENGTH = 512K
}
_stext = 0x01000000;
