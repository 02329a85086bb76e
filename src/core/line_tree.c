#include "core/line_tree.h"

static bool is_left_of(const Line *a, const Line *b)
{
    return (COMPARE(a->key.span, b->key.span) ?: COMPARE(a->serial, b->serial)) < 0;
}

static uint64_t weight(const Line *line)
{
    uint64_t mixed = line->serial * 0x9E3779B97F4A7C15U;
    return (mixed ^ mixed >> 31) * 0xD6E8FEB86659FD93U;
}

static Line *first_of(Line *a, Line *b)
{
    return !a || (b && rank_precedes(b->rank, a->rank)) ? b : a;
}

static Line *foremost_in(const Line *root)
{
    return root ? root->foremost : NULL;
}

static Line *update(Line *line)
{
    line->foremost = first_of(first_of(line, foremost_in(line->left)), foremost_in(line->right));
    return line;
}

static void split_at(Line *root, const Line *pivot, Line **left, Line **right)
{
    if (!root) {
        *left = *right = NULL;
    } else if (is_left_of(root, pivot)) {
        split_at(root->right, pivot, &root->right, right);
        *left = update(root);
    } else {
        split_at(root->left, pivot, left, &root->left);
        *right = update(root);
    }
}

static Line *merge(Line *left, Line *right)
{
    if (!left || !right)
        return left ?: right;
    if (weight(left) > weight(right)) {
        left->right = merge(left->right, right);
        return update(left);
    }
    right->left = merge(left, right->left);
    return update(right);
}

void line_tree_insert(Line **root, Line *line)
{
    if (*root && weight(*root) > weight(line)) {
        line_tree_insert(is_left_of(line, *root) ? &(*root)->left : &(*root)->right, line);
        (*root)->foremost = first_of((*root)->foremost, line);
        return;
    }
    split_at(*root, line, &line->left, &line->right);
    *root = update(line);
}

void line_tree_remove(Line **root, const Line *line)
{
    if (*root == line) {
        *root = merge(line->left, line->right);
        return;
    }
    line_tree_remove(is_left_of(line, *root) ? &(*root)->left : &(*root)->right, line);
    if ((*root)->foremost == line)
        update(*root);
}

Line *line_tree_foremost(const Line *root, Millis longest)
{
    if (longest == NEVER)
        return foremost_in(root);
    Line *best = NULL;
    for (; root; root = root->key.span <= longest ? root->right : root->left)
        if (root->key.span <= longest)
            best = first_of(first_of(best, (Line *)root), foremost_in(root->left));
    return best;
}
