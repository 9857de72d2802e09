// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What a driver for a sideways panel does with stridekit: rotate the damaged rectangle of a
 * padded framebuffer into the panel's memory, then measure it. Loading fails on a wrong value.
 *
 * There is no kernel_fpu_begin(): the library uses general registers only, even for floats.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/slab.h>

#include "stridekit.h"

/* RGB565. The panel is the frame turned clockwise, and both have padding after each row. */
#define PIXEL sizeof(u16)
#define WIDTH 160
#define HEIGHT 128
#define FRAME_PITCH 384
#define PANEL_PITCH 272
#define FRAME_BYTES (HEIGHT * FRAME_PITCH)
#define PANEL_BYTES (WIDTH * PANEL_PITCH)
#define BLANK 0xeeee

#define DAMAGE_WIDTH 64
#define DAMAGE_HEIGHT 32
static const stridekit_rect damage = { 21, 9, DAMAGE_WIDTH, DAMAGE_HEIGHT };

static bool corrupt;
module_param(corrupt, bool, 0);
MODULE_PARM_DESC(corrupt, "Change one rotated pixel, to show that loading then fails");

static u16 pattern(size_t x, size_t y)
{
	return 251 * x + 509 * y;
}

static int check_status(const char *what, stridekit_status status)
{
	if (status == STRIDEKIT_OK)
		return 0;
	pr_err("%s: %s\n", what, stridekit_status_message(status));
	return -EINVAL;
}

static int check_value(const char *what, u64 actual, u64 expected)
{
	if (actual == expected)
		return 0;
	pr_err("wrong %s: %llu, expected %llu\n", what, actual, expected);
	return -EINVAL;
}

/* Rotates the damage, and tells where on the panel it landed. */
static int flush(u16 *panel, const u16 *frame, stridekit_rect *landed)
{
	const stridekit_orientation turn = STRIDEKIT_ORIENT_ROTATE_CW;
	const stridekit_image src = { frame, FRAME_BYTES, WIDTH, HEIGHT, FRAME_PITCH };
	const stridekit_image_mut dst = { panel, PANEL_BYTES, HEIGHT, WIDTH, PANEL_PITCH };
	stridekit_status status = stridekit_orient_rect(landed, &damage, WIDTH, HEIGHT, turn);

	if (status == STRIDEKIT_OK)
		status = stridekit_blit(&dst, landed->x, landed->y, &src, &damage, PIXEL, turn);
	return check_status("flush", status);
}

/* The damage must have arrived, and nothing else may have changed, padding included. */
static int check_panel(const u16 *panel)
{
	for (size_t i = 0; i < PANEL_BYTES / PIXEL; i++) {
		size_t x = i / (PANEL_PITCH / PIXEL);
		size_t y = HEIGHT - 1 - i % (PANEL_PITCH / PIXEL);
		bool damaged = x - damage.x < damage.width && y - damage.y < damage.height;

		if (check_value("pixel", panel[i], damaged ? pattern(x, y) : BLANK))
			return -EINVAL;
	}
	return 0;
}

static int reduce_all(void *result, size_t size, stridekit_type type, const stridekit_view *pixels,
		      stridekit_reduction reduction)
{
	const stridekit_view_mut dst = { .data = result, .size = size };

	return check_status("reduce", stridekit_reduce(&dst, type, pixels, STRIDEKIT_TYPE_U16,
						       reduction, BIT(0) | BIT(1), 0));
}

/* The bits of the float n / 2, for n from 1 to 2^24, since kernel C has no floats. */
static u32 half_as_float(u32 n)
{
	int top = fls(n) - 1;

	return (126 + top) << 23 | (n << (23 - top) & GENMASK(22, 0));
}

/* Reduces the rectangle where it lies on the panel. */
static int check_statistics(const u16 *panel, const stridekit_rect *landed)
{
	const size_t shape[] = { landed->height, landed->width };
	const ptrdiff_t strides[] = { PANEL_PITCH, PIXEL };
	const stridekit_view pixels = {
		.data = panel,
		.size = PANEL_BYTES,
		.rank = 2,
		.shape = shape,
		.strides = strides,
		.offset = landed->y * PANEL_PITCH + landed->x * PIXEL,
	};
	/* The pattern is linear. It peaks at the bottom right, which lands at the bottom left. */
	const u32 low = pattern(damage.x, damage.y);
	const u32 high = pattern(damage.x + DAMAGE_WIDTH - 1, damage.y + DAMAGE_HEIGHT - 1);
	size_t peak;
	u64 sum;
	u32 mean;
	u16 max;
	int err;

	err = reduce_all(&sum, sizeof(sum), STRIDEKIT_TYPE_U64, &pixels, STRIDEKIT_REDUCE_SUM) ?:
	      reduce_all(&max, sizeof(max), STRIDEKIT_TYPE_U16, &pixels, STRIDEKIT_REDUCE_MAX) ?:
	      reduce_all(&peak, sizeof(peak), STRIDEKIT_TYPE_SIZE, &pixels, STRIDEKIT_REDUCE_ARGMAX) ?:
	      reduce_all(&mean, sizeof(mean), STRIDEKIT_TYPE_F32, &pixels, STRIDEKIT_REDUCE_MEAN);
	if (err)
		return err;

	pr_info("%zux%zu at (%zu, %zu): sum %llu, max %u at %zu\n", landed->width, landed->height,
		landed->x, landed->y, sum, max, peak);
	return check_value("sum", sum, (low + high) * DAMAGE_WIDTH * DAMAGE_HEIGHT / 2) ?:
	       check_value("max", max, high) ?:
	       check_value("argmax", peak, (DAMAGE_WIDTH - 1) * DAMAGE_HEIGHT) ?:
	       check_value("mean", mean, half_as_float(low + high));
}

static int run(u16 *panel, u16 *frame)
{
	stridekit_rect landed;
	int err;

	memset16(panel, BLANK, PANEL_BYTES / PIXEL);
	for (size_t y = 0; y < HEIGHT; y++)
		for (size_t x = 0; x < WIDTH; x++)
			frame[y * FRAME_PITCH / PIXEL + x] = pattern(x, y);

	err = flush(panel, frame, &landed);
	if (err)
		return err;
	if (corrupt)
		panel[landed.y * PANEL_PITCH / PIXEL + landed.x] ^= 1;
	return check_panel(panel) ?: check_statistics(panel, &landed);
}

static int __init damage_init(void)
{
	u16 *frame = kmalloc(FRAME_BYTES, GFP_KERNEL);
	u16 *panel = kmalloc(PANEL_BYTES, GFP_KERNEL);
	int err = frame && panel ? run(panel, frame) : -ENOMEM;

	kfree(panel);
	kfree(frame);
	if (!err)
		pr_info("all values are right\n");
	return err;
}
module_init(damage_init);

/* Without this, the module could not be unloaded. */
static void __exit damage_exit(void)
{
}
module_exit(damage_exit);

MODULE_DESCRIPTION("Rotates and reduces a framebuffer's damage with stridekit");
MODULE_LICENSE("Dual MIT/GPL");
