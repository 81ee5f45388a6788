#!/bin/sh
# Prints the C file that compiles the named files into tfbundle (see builder/base/embedded.h).
# Each is known by its folder's name and its own, such as "recipes/tf-1.12-cuda9.json".
set -eu

echo '#include "base/embedded.h"'
number=0
table=
for path in "$@"; do
    number=$((number + 1))
    folder=${path%/*}
    printf '__asm__(".pushsection .rodata\\nstart%s: .incbin \\"%s\\"\\nend%s: .byte 0\\n.popsection");\n' \
        "$number" "$path" "$number"
    echo "__attribute__((visibility(\"hidden\"))) extern const char start${number}[], end${number}[];"
    table="$table{ \"${folder##*/}/${path##*/}\", start$number, end$number }, "
done
echo "const struct embedded_file embedded_files[] = { $table{ 0 } };"
