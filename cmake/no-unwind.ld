/* Drops the unwind tables, a tenth of libravel.so. The static library is made of the same objects, and keeps them. */
SECTIONS { /DISCARD/ : { *(.eh_frame) } } INSERT AFTER .rodata;
