/* This replaces the compiler's entry point, which asks for glibc 2.34's __libc_start_main.
 * Constructors are then not run on older hosts, so these programs have none. */
__asm__(".symver __libc_start_main, __libc_start_main@GLIBC_2.2.5\n"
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
