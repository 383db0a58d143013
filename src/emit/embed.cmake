# Makes rv_embedded_files. Run as: cmake -DFOLDER=src -DFILES=a.h,b.h -DOUTPUT=embedded.c -P embed.cmake
string(REPLACE "," ";" files "${FILES}")
set(rows "")
foreach(file IN LISTS files)
  file(READ "${FOLDER}/${file}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND rows "    {\"${file}\", \"${bytes}\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "/* Made by src/emit/embed.cmake. */\n#include \"emit/excerpts.h\"\n\n"
                       "const rv_embedded_file rv_embedded_files[] = {\n${rows}    {NULL, NULL}};\n")
