// Bindings for message passing.
#include "ops/message.h"
#include "python/call.h"

static hk_operator take_operator(hk_call *call) {
    static const char *const names[] = {
        [HK_ADD] = "add", [HK_SUB] = "sub", [HK_MUL] = "mul", [HK_DIV] = "div", nullptr};
    return (hk_operator)hk_take_choice(call, "op", names);
}

HK_BINDING(aggregate) {
    HK_BEGIN(call);
    hk_layout layout = hk_take_layout(&call);
    hk_messages messages = {};
    messages.x = hk_take_array(&call, "x", HK_FEATURES | HK_OPTIONAL);
    messages.edge = hk_take_array(&call, "edge", HK_FEATURES | HK_OPTIONAL);
    messages.edge_is_in_layout_order = hk_take_flag(&call);
    messages.edge_may_widen = hk_take_flag(&call);
    messages.op = take_operator(&call);
    hk_reduction reduction = hk_take_reduction(&call);
    HK_RUN(&call, out, hk_aggregate, &layout, messages, reduction);
    hk_give(&call, out);
    return hk_return(&call);
}

PyMethodDef hk_message_methods[] = {HK_METHOD(aggregate), {}};
