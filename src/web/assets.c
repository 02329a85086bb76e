#include "web/assets.h"

#include "base/text.h"

#define EMBED(name, file)                                                                                    \
    __asm__(".pushsection .rodata\n" #name "_start:\n.incbin \"" PAGE_FOLDER "/" file "\"\n" #name           \
            "_end:\n.popsection");                                                                           \
    __attribute__((visibility("hidden"))) extern const char name##_start[], name##_end[]

EMBED(page_html, "index.html");
EMBED(page_style, "style.css");
EMBED(page_script, "page.js");
EMBED(page_icon, "icon.svg");

const Asset *asset_at(const char *path)
{
    static const Asset assets[] = {
        {"/", "text/html; charset=utf-8", page_html_start, page_html_end},
        {"/style.css", "text/css; charset=utf-8", page_style_start, page_style_end},
        {"/page.js", "text/javascript; charset=utf-8", page_script_start, page_script_end},
        {"/icon.svg", "image/svg+xml", page_icon_start, page_icon_end},
    };
    for (size_t i = 0; i < LENGTH(assets); i++)
        if (equal(assets[i].path, path))
            return &assets[i];
    return NULL;
}
