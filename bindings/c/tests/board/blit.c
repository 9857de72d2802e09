/* A blit with a constant pixel size, to measure the flash that it links. */
#include "stridekit.h"

stridekit_status call(const stridekit_image_mut *dst, size_t x, size_t y, const stridekit_image *src,
                      const stridekit_rect *rect, stridekit_orientation orientation) {
    return stridekit_blit(dst, x, y, src, rect, PIXEL_SIZE, orientation);
}
