/* This replaces the compiler's entry point, which asks for glibc 2.34's __libc_start_main.
 * Constructors are then not run on older hosts, so these programs have none. */
#include "common/old_glibc.h"

#ifdef __x86_64__
__asm__(".symver __libc_start_main, __libc_start_main@" FIRST_GLIBC "\n"
        ".text\n"
        ".globl _start\n"
        "_start:\n"
        "    xor %ebp, %ebp\n"
        "    mov %rdx, %r9\n"  /* the loader's clean-up function */
        "    pop %rsi\n"       /* argc */
        "    mov %rsp, %rdx\n" /* argv */
        "    and $-16, %rsp\n"
        "    push %rax\n"
        "    push %rsp\n"      /* the end of the stack */
        "    xor %r8d, %r8d\n" /* no fini */
        "    xor %ecx, %ecx\n" /* no init */
        "    mov main@GOTPCREL(%rip), %rdi\n"
        "    call *__libc_start_main@GOTPCREL(%rip)\n"
        "    hlt\n");
#else
__asm__(".symver __libc_start_main, __libc_start_main@" FIRST_GLIBC "\n"
        ".text\n"
        ".balign 4\n"
        ".globl _start\n"
        "_start:\n"
        "    mov x29, #0\n"
        "    mov x30, #0\n"
        "    mov x5, x0\n"     /* the loader's clean-up function */
        "    ldr x1, [sp]\n"   /* argc */
        "    add x2, sp, #8\n" /* argv */
        "    mov x6, sp\n"     /* the end of the stack */
        "    mov x4, #0\n"     /* no fini */
        "    mov x3, #0\n"     /* no init */
        "    adrp x0, :got:main\n"
        "    ldr x0, [x0, :got_lo12:main]\n"
        "    bl __libc_start_main\n"
        "    brk #0\n");
#endif
