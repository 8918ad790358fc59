// A dialect that uses each feature of the declarative format.

include "mlir/IR/EnumAttr.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/RegionKindInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Yard : Dialect {
  let name = "yard";
  let cppNamespace = "::yard";
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

class YardOp<string name, list<Trait> traits = []> : Op<Yard, name, traits>;

def Ticket : TypeDef<Yard, "Ticket"> { let mnemonic = "ticket"; }
def Crate : TypeDef<Yard, "Crate"> {
  let mnemonic = "crate";
  let parameters = (ins "::mlir::Type":$contentType);
  let assemblyFormat = "`<` $contentType `>`";
}
def Place : AttrDef<Yard, "Place"> {
  let mnemonic = "place";
  let parameters = (ins "int":$row, "int":$column);
  let assemblyFormat = "`<` $row `,` $column `>`";
}

def Dry : I32BitEnumCaseBit<"dry", 0>;
def Cold : I32BitEnumCaseBit<"cold", 1>;
let cppNamespace = "::yard" in {
  def Order : I32EnumAttr<"Order", "", [
    I32EnumAttrCase<"less", 0>, I32EnumAttrCase<"more", 4>, I32EnumAttrCase<"same", 5, "just so">]>;
  def Sides : I32BitEnumAttr<"Sides", "", [
    I32BitEnumAttrCaseNone<"no">, I32BitEnumAttrCaseBit<"left", 0>, I32BitEnumAttrCaseBit<"right", 1>]>;
  def Speed : I32Enum<"Speed", "", [I32EnumCase<"slow", 0>, I32EnumCase<"quick", 1>]>;
  def Care : I32BitEnum<"Care", "", [
      I32BitEnumCaseNone<"none">, Dry, Cold, I32BitEnumCaseBit<"upright", 2>,
      BitEnumCaseGroup<"cellar", [Dry, Cold]>]> {
    let separator = ", ";
    let printBitEnumPrimaryGroups = 1;
  }
}
def SpeedAttr : EnumAttr<Yard, Speed, "speed">;
def CareAttr : EnumAttr<Yard, Care, "care"> { let assemblyFormat = "`<` $value `>`"; }

def ConstantOp : YardOp<"constant", [Pure, AllTypesMatch<["value", "result"]>]> {
  let arguments = (ins TypedAttrInterface:$value);
  let results = (outs AnyType:$result);
  let assemblyFormat = "attr-dict $value";
}
def AddOp : YardOp<"add", [Pure, Commutative, SameOperandsAndResultType]> {
  let arguments = (ins AnyType:$lhs, AnyType:$rhs, UnitAttr:$exact,
                   DefaultValuedAttr<CareAttr, "::yard::Care::none">:$care);
  let results = (outs AnyType);
  let assemblyFormat = "(`exact` $exact^)? $lhs `,` $rhs (`care` `` $care^)? attr-dict `:` type($lhs)";
}
def SumOp : YardOp<"sum", [Pure, SameOperandsAndResultType]> {
  let arguments = (ins AnyType:$first, Variadic<AnyType>:$rest);
  let results = (outs AnyType:$sum);
  let assemblyFormat = "$first (`,` $rest^)? attr-dict `:` type($sum)";
}
def CompareOp : YardOp<"compare", [Pure, SameTypeOperands]> {
  let arguments = (ins Order:$order, AnyType:$lhs, AnyType:$rhs, OptionalAttr<Sides>:$sides);
  let results = (outs I1:$result);
  let assemblyFormat = "$order $lhs `,` $rhs (`on` $sides^)? attr-dict `:` type($rhs)";
}
def PackOp : YardOp<"pack", [Pure, TypesMatchWith<"", "crate", "content",
    "::llvm::cast<CrateType>($_self).getContentType()">]> {
  let arguments = (ins AnyType:$content, Place:$place, SpeedAttr:$speed);
  let results = (outs Crate:$crate);
  let assemblyFormat = "$speed $content `at` $place attr-dict `:` type($crate)";
}
def LabelOp : YardOp<"label"> {
  let arguments = (ins Crate:$crate, Place:$place, StrAttr:$text, F32Attr:$weight,
                   DefaultValuedAttr<I64Attr, "-1">:$copies, OptionalAttr<TypeAttr>:$as);
  let results = (outs Ticket:$ticket);
  let assemblyFormat = [{
    $crate `{` qualified($place) `?` $text `*` $weight `}` (`as` $as^)? attr-dict
    `:` qualified(type($crate))
  }];
}
def LoadOp : YardOp<"load", [TypesMatchWith<"", "shelf", "item",
    "::llvm::cast<::mlir::MemRefType>($_self).getElementType()">]> {
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$shelf, Variadic<Index>:$indices,
                   DenseI64ArrayAttr:$fixed);
  let results = (outs AnyType:$item);
  let assemblyFormat = "$shelf `` custom<DynamicIndexList>($indices, $fixed) attr-dict `:` type($shelf)";
}
def ShipOp : YardOp<"ship", [AttrSizedOperandSegments]> {
  let arguments = (ins Optional<Ticket>:$after, Variadic<AnyType>:$goods, Optional<I32>:$limit,
                   UnitAttr:$urgent, OptionalAttr<FlatSymbolRefAttr>:$by,
                   DefaultValuedAttr<DenseI32ArrayAttr, "{1, 2}">:$route);
  let assemblyFormat = [{
    (`after` $after^) : (`now`)?
    oilist(`goods` `(` $goods `:` type($goods) `)` | `limit` $limit | `urgent` $urgent
           | `by` $by | `route` $route) attr-dict
  }];
}
def SortOp : YardOp<"sort", [Pure, AttrSizedResultSegments]> {
  let arguments = (ins VariadicOfVariadic<AnyType, "sizes">:$heaps, DenseI32ArrayAttr:$sizes);
  let results = (outs Variadic<AnyType>:$kept, Optional<AnyType>:$left);
  let assemblyFormat = [{
    $heaps `:` type($heaps) (`kept` type($kept)^)? (`left` type($left)^)? attr-dict
  }];
}
def ZipOp : YardOp<"zip", [Pure, SameVariadicOperandSize]> {
  let arguments = (ins Variadic<I8>:$these, Variadic<I16>:$those);
  let results = (outs I32:$count, Variadic<AnyType>:$pairs);
  let assemblyFormat = "`[` $these `]` `[` $those `]` attr-dict `->` type(results)";
}
def CallOp : YardOp<"call"> {
  let arguments = (ins SymbolRefAttr:$callee, I32:$key, Variadic<AnyType>:$rest,
                   DefaultValuedProp<I32Prop, "3">:$tries, UnitProp:$quiet, OptionalAttr<StrAttr>:$why);
  let results = (outs Variadic<AnyType>);
  let assemblyFormat = [{
    (`quiet` $quiet^)? $callee `(` operands `)` prop-dict attr-dict `:` functional-type(operands, results)
  }];
}
def EndOp : YardOp<"end", [Terminator]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{}]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}
def ShedOp : YardOp<"shed", [SingleBlockImplicitTerminator<"EndOp">]> {
  let arguments = (ins SymbolNameAttr:$name);
  let regions = (region AnyRegion:$day, AnyRegion:$night, VariadicRegion<AnyRegion>:$others);
  let assemblyFormat = "$name ($day^)? (`night` $night^)? (`others` $others^)? attr-dict-with-keyword";
}
def ForkOp : YardOp<"fork", [Terminator]> {
  let successors = (successor AnySuccessor:$first, VariadicSuccessor<AnySuccessor>:$rest);
  let assemblyFormat = "$first `[` $rest `]` attr-dict";
}

// Where one part is absent, the next could be taken for it.
def RangeOp : YardOp<"range", [AttrSizedOperandSegments]> {
  let arguments = (ins Optional<Index>:$low, Optional<Index>:$high, OptionalAttr<I8Attr>:$step);
  let assemblyFormat = "`(` (`to` $low^)? (`to` $high^)? `)` ($step^)? attr-dict `end`";
}

def PlainOp : YardOp<"plain", [Pure]> { let results = (outs I8); }
def OddOp : YardOp<"odd", [Pure]> {
  let results = (outs I8);
  let hasCustomAssemblyFormat = 1;
}
def WidenOp : YardOp<"widen", [Pure, DeclareOpInterfaceMethods<InferTypeOpInterface>]> {
  let arguments = (ins AnyInteger:$input);
  let results = (outs AnyInteger:$wide);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}
def ShapeOp : YardOp<"shape"> {
  let arguments = (ins DenseI64ArrayAttr:$sizes);
  let assemblyFormat = "custom<Sizes>($sizes) attr-dict";
}
