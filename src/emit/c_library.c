/* Standard C's functions are listed, since WebAssembly and static programs have no library to ask for them. */
#include "emit/c_library.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Each also has forms that end in f and l. */
static const char maths[] =
    " acos acosh asin asinh atan atan2 atanh cabs cacos cacosh carg casin casinh catan catanh cbrt ccos ccosh ceil"
    " cexp cimag clog conj copysign cos cosh cpow cproj creal csin csinh csqrt ctan ctanh erf erfc exp exp2 expm1 fabs"
    " fdim floor fma fmax fmin fmod frexp gamma hypot ilogb j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2"
    " logb lrint lround modf nan nearbyint nextafter nexttoward pow remainder remquo rint round scalbln scalbn sin"
    " sinh sqrt tan tanh tgamma trunc y0 y1 yn ";

static const char others[] =
    " abort abs aligned_alloc asctime at_quick_exit atexit atof atoi atol atoll bsearch btowc calloc clearerr clock"
    " ctime difftime div exit fclose feclearexcept fegetenv fegetexceptflag fegetround feholdexcept feof feraiseexcept"
    " ferror fesetenv fesetexceptflag fesetround fetestexcept feupdateenv fflush fgetc fgetpos fgets fgetwc fgetws"
    " fopen fprintf fputc fputs fputwc fputws fread free freopen fscanf fseek fsetpos ftell fwide fwprintf fwrite"
    " fwscanf getc getchar getenv getwc getwchar gmtime imaxabs imaxdiv isalnum isalpha isblank iscntrl isdigit"
    " isgraph islower isprint ispunct isspace isupper iswalnum iswalpha iswblank iswcntrl iswctype iswdigit iswgraph"
    " iswlower iswprint iswpunct iswspace iswupper iswxdigit isxdigit labs ldiv llabs lldiv localeconv localtime"
    " longjmp malloc mblen mbrlen mbrtowc mbsinit mbsrtowcs mbstowcs mbtowc memchr memcmp memcpy memmove memset mktime"
    " perror printf putc putchar puts putwc putwchar qsort quick_exit raise rand realloc remove rename rewind scanf"
    " setbuf setjmp setlocale setvbuf signal snprintf sprintf srand sscanf strcat strchr strcmp strcoll strcpy strcspn"
    " strerror strftime strlen strncat strncmp strncpy strpbrk strrchr strspn strstr strtod strtof strtoimax strtok"
    " strtol strtold strtoll strtoul strtoull strtoumax strxfrm swprintf swscanf system time timespec_get tmpfile"
    " tmpnam tolower toupper towctrans towlower towupper ungetc ungetwc vfprintf vfscanf vfwprintf vfwscanf vprintf"
    " vscanf vsnprintf vsprintf vsscanf vswprintf vswscanf vwprintf vwscanf wcrtomb wcscat wcschr wcscmp wcscoll"
    " wcscpy wcscspn wcsftime wcslen wcsncat wcsncmp wcsncpy wcspbrk wcsrchr wcsrtombs wcsspn wcsstr wcstod wcstof"
    " wcstoimax wcstok wcstol wcstold wcstoll wcstombs wcstoul wcstoull wcstoumax wcsxfrm wctob wctomb wctrans wctype"
    " wmemchr wmemcmp wmemcpy wmemmove wmemset wprintf wscanf ";

static bool is_listed(const char *list, const char *name, size_t bytes) {
    char word[32];
    return snprintf(word, sizeof word, " %.*s ", (int)bytes, name) < (int)sizeof word && strstr(list, word);
}

/* The maths library brings the rest of the C library with it. */
static bool is_loaded(const char *name) {
    Dl_info where;
    double (*function)(double, double) = nextafter;
    void *address;
    memcpy(&address, &function, sizeof address);
    void *library = dladdr(address, &where) ? dlopen(where.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    bool is_there = library && dlsym(library, name);
    if (library) dlclose(library);
    return is_there;
}

bool rv_is_in_c_library(const char *name) {
    size_t bytes = strlen(name);
    bool has_suffix = bytes && strchr("fl", name[bytes - 1]);
    return is_listed(others, name, bytes) || is_listed(maths, name, bytes) ||
           (has_suffix && is_listed(maths, name, bytes - 1)) || is_loaded(name);
}
