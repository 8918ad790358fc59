"""The indexing maps of the named ops that have no property for them.

The dimensions of the space are letters, outermost first, and those that the output lacks are
reductions. `b+e` is a window: `b` times a stride plus `e` times a dilation. Scalars are left out.
"""

_BY_NAMES = {
    "conv_1d": "a+b, b -> a",
    "dot": "a, a ->",
    "matvec": "a b, b -> a",
    "vecmat": "b, b a -> a",
    "batch_matvec": "a b c, a c -> a b",
    "batch_vecmat": "a c, a c b -> a b",
    "batch_reduce_matmul": "a b d, a d c -> b c",
    "matmul quantized_matmul": "a c, c b -> a b",
    "conv_2d": "a+c b+d, c d -> a b",
    "batch_matmul quantized_batch_matmul": "a b d, a d c -> a b c",
    "conv_3d": "a+d b+e c+f, d e f -> a b c",
    "conv_1d_ncw_fcw": "a d c+e, b d e -> a b c",
    "conv_1d_nwc_wcf": "a b+d e, d e c -> a b c",
    "mmt4d": "a c d f, b c e f -> a b d e",
    "conv_2d_nchw_fchw conv_2d_nchw_fchw_q": "a e c+f d+g, b e f g -> a b c d",
    "conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q": "a b+e c+f g, d e f g -> a b c d",
    "conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q": "a b+e c+f g, e f g d -> a b c d",
    "batch_mmt4d": "a b d e g, a c d f g -> a b c e f",
    "conv_3d_ncdhw_fcdhw": "a f c+g d+h e+i, b f g h i -> a b c d e",
    "conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q": "a b+f c+g d+h i, f g h i e -> a b c d e",
    "conv_2d_ngchw_fgchw": "a b f d+g e+h, c b f g h -> a b c d e",
    "conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q": "a b f d+g e+h, b c f g h -> a b c d e",
    "conv_2d_nhwgc_gfhwc conv_2d_nhwgc_gfhwc_q": "a b+f c+g d h, d e f g h -> a b c d e",
    "depthwise_conv_1d_ncw_cw": "a c b+d, c d -> a c b",
    "depthwise_conv_1d_nwc_wc": "a b+d c, d c -> a b c",
    "depthwise_conv_2d_nchw_chw": "a d b+e c+f, d e f -> a d b c",
    "depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q": "a b+e c+f d, e f d -> a b c d",
    "depthwise_conv_3d_ncdhw_cdhw": "a h b+e c+f d+g, h e f g -> a h b c d",
    "depthwise_conv_3d_ndhwc_dhwc": "a b+e c+f d+g h, e f g h -> a b c d h",
    "depthwise_conv_1d_nwc_wcm": "a b+e c, e c d -> a b c d",
    "depthwise_conv_2d_nhwc_hwcm": "a b+f c+g d, f g d e -> a b c d e",
    "depthwise_conv_2d_nhwc_hwcm_q": "a b+f c+g d, f g d e -> a b c d e",
    "depthwise_conv_3d_ndhwc_dhwcm": "a b+f c+g d+h i, f g h i e -> a b c d i e",
    "pooling_ncw_max pooling_ncw_sum": "a b c+d, d -> a b c",
    "pooling_nwc_max pooling_nwc_min pooling_nwc_sum": "a b+d c, d -> a b c",
    "pooling_nwc_max_unsigned pooling_nwc_min_unsigned": "a b+d c, d -> a b c",
    "pooling_nchw_max pooling_nchw_sum": "a b c+e d+f, e f -> a b c d",
    "pooling_nhwc_max pooling_nhwc_min pooling_nhwc_sum": "a b+e c+f d, e f -> a b c d",
    "pooling_nhwc_max_unsigned pooling_nhwc_min_unsigned": "a b+e c+f d, e f -> a b c d",
    "pooling_ndhwc_max pooling_ndhwc_min pooling_ndhwc_sum": "a b+f c+g d+h e, f g h -> a b c d e",
}

MAPS = {f"linalg.{name}": maps for names, maps in _BY_NAMES.items() for name in names.split()}
